#pragma once

#include <functional>

#include "optimizer/draft.h"

// The passes that turn stages into kernels, a file each.

namespace fusescope::dfp {

/// Makes the graph's outputs distinct computed stages, sees through views, turns what a node derives from its own
/// constants into constants, and finds what is needed and who reads it.
void simplifyStages(Draft& draft);

/// Chooses Winograd's algorithm where it pays, and leaves to oneDNN the heavy operators that it does better.
void chooseImplementations(Draft& draft);
/// Makes the calls' kernels, and gives their operands the layouts that the library wants.
void prepareLibraryCalls(Draft& draft);

/// Finds the sums of products, and lets each take in the element-wise work after it.
void formContractions(Draft& draft);
/// Gives each contraction operands that it can stream, and its tiles and blocks.
void prepareContractions(Draft& draft);

/// Chooses each stage's order of axes in memory: its own preference, or else that of what it reads.
void chooseOrders(Draft& draft);

/// Gathers the remaining stages into loop nests.
void formLoopNests(Draft& draft);
/// Adds a kernel that computes a stage alone.
void addLoopNest(Draft& draft, StageId stage);
/// Likewise, into a buffer of its own.
void addStoredNest(Draft& draft, StageId stage);

/// Folds the scales, activations and zero points between integers and the bytes that are made from them.
void simplifyRequantization(Draft& draft);
/// Computes ahead what kernels would compute many times from constants alone.
void tabulateConstants(Draft& draft);

/// Chooses the axis of each loop's vectors, and lays constants out along it.
void vectorizeLoops(Draft& draft);

/// How many bytes all threads may have for scratch and windows, if these kernels run as one. Negative if they cannot.
using ScratchRoom = std::function<std::int64_t(KernelSpan)>;
/// Joins kernels into pipelines where that keeps the tensors between them in the cache. They must be in order.
void formPipelines(Draft& draft, const ScratchRoom& room);

/// Has loops with a window, such as a depthwise convolution's, sum several neighbours at a time.
void chooseSweeps(Draft& draft);

}  // namespace fusescope::dfp
