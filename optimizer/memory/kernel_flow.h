#pragma once

#include "optimizer/draft.h"
#include "optimizer/memory/flow.h"

// Between a Draft whose kernels are in order, and its Flow.

namespace fusescope::memory {

/// Its tasks are the kernels, and its items the buffers.
Flow flowOf(const Draft& draft);

/// Gives the Draft the Flow's order, repeats and copies. It must be that Draft's Flow, with no span formed yet.
void follow(Draft& draft, const Flow& flow);

/// Changes the order of the clusters, if that lowers the peak.
void reorderClusters(Draft& draft);

}  // namespace fusescope::memory
