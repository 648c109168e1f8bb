#pragma once

#include "backends/observations.h"
#include "optimizer/schedule.h"

namespace fusescope {

/// A swap or a fetch of weights, for a trace, with no time yet.
Transfer transferOf(const Schedule& schedule, const Move& move);

/// Of a buffer's tensor, for people.
std::string tensorNameOf(const Schedule& schedule, int buffer);

}  // namespace fusescope
