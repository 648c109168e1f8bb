#pragma once

#include <span>
#include <vector>

#include "optimizer/schedule.h"
#include "optimizer/target.h"

// What a Schedule's kernels and buffers need of memory, before any of it is placed.

namespace fusescope::memory {

bool usesGpu(const Schedule& schedule);
/// Whole.
std::int64_t bytesOfStages(const Schedule& schedule, std::span<const StageId> stages);
/// The threads' shares of a kernel's scratch lie this far apart.
std::int64_t scratchStrideOf(const Kernel& launch);
/// Of all threads.
std::int64_t scratchBytesOf(const Kernel& launch, const Target& target);

/// For each buffer, whether it is wanted after its last reader: it is an output, or is swapped out.
std::vector<bool> buffersThatLiveOn(const Schedule& schedule);
/// Those, and the ones that are swapped in. None of them can be a window.
std::vector<bool> buffersThatStayWhole(const Schedule& schedule);

}  // namespace fusescope::memory
