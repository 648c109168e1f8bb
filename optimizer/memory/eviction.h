#pragma once

#include <limits>

#include "optimizer/memory/flow.h"

// A tensor that waits between two uses need not be kept. It can be computed again, or swapped out and in. Either way
// its later users get a copy of it, which is a new item of the Flow.

namespace fusescope::memory {

struct EvictionGoal {
  std::int64_t limit = 0;
  /// How much counts of a tensor that is used again within a few tasks. Less than 1 leaves those to patches.
  double busyShare = 1;
  bool recomputes = false;
  bool swaps = false;
  double swapByteCost = 0;  ///< in the units of the tasks' times
  double mostRepeatedTime = std::numeric_limits<double>::infinity();
};

/// Evicts what frees most for its time, until the peak is within the limit or falls no further.
void evictToFit(Flow& flow, const EvictionGoal& goal);

/// Evicts an item for its longest wait. False if it never waits, or cannot be made again.
bool evictItem(Flow& flow, int item, bool bySwapping);

}  // namespace fusescope::memory
