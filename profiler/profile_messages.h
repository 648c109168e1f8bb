#pragma once

// A Profile to and from its message, for profiler/protocol.cpp alone.

#include "model/tensor.h"
#include "profiler/profile.h"
#include "profiler/protocol.pb.h"

namespace fusescope::protocol {

void encodeType(ElementType type, const Extents& extents, wire::TensorType& message);

void encodeProfile(const Profile& profile, wire::Profile& message);
Profile decodeProfile(const wire::Profile& message);

}  // namespace fusescope::protocol
