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

bool usesGpu(const Schedule& schedule);
/// Whole.
std::int64_t bytesOfStages(const Schedule& schedule, std::span<const StageId> stages);
/// The threads' shares of a kernel's scratch lie this far apart.
std::int64_t scratchStrideOf(const Kernel& launch);
/// Of all threads.
std::int64_t scratchBytesOf(const Kernel& launch, const Target& target);

}  // namespace fusescope::memory
