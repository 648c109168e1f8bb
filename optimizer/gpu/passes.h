#pragma once

#include <span>

#include "optimizer/draft.h"
#include "optimizer/plan.h"

// The passes for kernels that run on a GPU. They do nothing to the others.

namespace fusescope::gpu {

/// Marks the kernels that there are so far.
void placeKernels(Draft& draft);

/// Lets contractions compute cheap element-wise work as they load their operands.
void fusePrologues(Draft& draft);

/// Orders each contraction's depth, and chooses its Workgroup.
void shapeWorkgroups(Draft& draft);

/// Says how these clusters run in a GPU's terms.
void describeWorkgroups(const Draft& draft, std::span<Cluster> clusters);

}  // namespace fusescope::gpu
