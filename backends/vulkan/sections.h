#pragma once

#include <map>
#include <vector>

#include "backends/observations.h"
#include "backends/vulkan/kernels.h"
#include "backends/vulkan/legs.h"

namespace fusescope::vulkan {

/// Commands that are timed as one: a cluster's, or a transfer's.
struct Section {
  TimeSpan::Kind kind = TimeSpan::Kind::Cluster;
  int cluster = 0;
  std::vector<Command> commands;
  Transfer transfer;  ///< if it is one
};

/// Where things lie in the host's memory that transfers go through.
struct Staging {
  std::shared_ptr<Memory> memory;
  std::map<int, std::int64_t> buffers;         ///< those that cross
  std::map<std::size_t, std::int64_t> faults;  ///< by kernel
  std::int64_t swapOffset = 0;
};

Staging placeStaging(const Schedule& schedule, const DeviceKernels& kernels, std::span<const Leg> legs,
                     ModelMemory& memory);

/// All that the device does in a leg. The first is its uploads, and the last its downloads. None if it does nothing.
std::vector<Section> sectionsOf(const Schedule& schedule, const DeviceKernels& kernels, const Staging& staging,
                                const Leg& leg);

}  // namespace fusescope::vulkan
