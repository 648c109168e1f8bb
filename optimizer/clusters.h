#pragma once

#include <vector>

#include "optimizer/draft.h"
#include "optimizer/plan.h"

namespace fusescope {

/// Puts the kernels in the order that they run, and numbers their clusters: the kernels of one node, such as an
/// attention's two products and its softmax, stay together as one.
void orderKernels(Draft& draft);

/// The clusters of a finished Draft, for people.
std::vector<Cluster> describeClusters(const Draft& draft, int opset);

/// The bytes of the constants that these kernels read, each once.
std::int64_t weightBytesOf(const Schedule& schedule, std::span<const Kernel> kernels);

/// The kernels that write a stored stage: its own, or those of its parts or of the memory that it shares.
std::vector<int> writersOf(const Draft& draft, StageId stage);

}  // namespace fusescope
