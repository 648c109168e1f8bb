#pragma once

#include "optimizer/draft.h"

namespace fusescope::dfp {

/// The bytes that a task of a pipeline writes, unless it is tuned.
std::int64_t usualBand(const Draft& draft);

/// Whether it is generated code with something to do, so that its tasks can be run a few at a time.
bool hasTasks(const Kernel& launch);
/// Whether they are also few enough to be listed one by one, as a pipeline and a run of patches need.
bool hasListableTasks(const Kernel& launch);

/// The kernel with tasks that each write about `band` bytes, in the order of their addresses. Where so few rows would
/// be slow, a task takes more, unless it `isStrict`.
Kernel inBands(const Draft& draft, Kernel launch, std::int64_t band, bool isStrict = false);

/// Counts a contraction's tasks as its left operand and its result lie: a convolution's groups, and the places in an
/// upsampled block, are inside its rows.
void countAlongResult(const Schedule& schedule, Kernel& launch);

/// Makes one cluster of each span's kernels.
void joinClusters(Schedule& schedule);

}  // namespace fusescope::dfp
