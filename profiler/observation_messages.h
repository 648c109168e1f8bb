#pragma once

// What back ends and the worker observe, to and from its messages, for the protocol alone.

#include "backends/observations.h"
#include "profiler/protocol.pb.h"
#include "profiler/remote/hosts.h"

namespace fusescope::protocol {

void encode(const DeviceInfo& device, wire::Device& message);
void encode(const DeviceUse& use, wire::DeviceUse& message);
void encode(const RunTrace& trace, wire::Trace& message);
void encode(const std::vector<Listing>& listings, wire::Listings& message);
void encode(const Host& host, wire::Host& message);

DeviceInfo decode(const wire::Device& message);
DeviceUse decode(const wire::DeviceUse& message);
RunTrace decode(const wire::Trace& message);
std::vector<Listing> decode(const wire::Listings& message);
Host decode(const wire::Host& message);

}  // namespace fusescope::protocol
