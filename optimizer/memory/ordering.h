#pragma once

#include "optimizer/memory/flow.h"

namespace fusescope::memory {

/// The same tasks in an order with a lower peak, or as they are if none is found.
///
/// The stretch round the peak is cut out where few tensors cross, and searched through all sets of tasks that can be
/// done first. That is exact for up to 64 tasks and 1,000 sets of one size; beyond, the sets that hold least are kept.
Flow withLowestPeak(const Flow& flow);

}  // namespace fusescope::memory
