#pragma once

#include "optimizer/draft.h"
#include "optimizer/memory/flow.h"

namespace fusescope::memory {

/// The Recipe with the marks that the main graph's own attributes make: `_recompute_hint` on a node, for its result,
/// and `_swap_to_host`, for the inputs that it lists.
Recipe withMarksOf(const Model& original, Recipe recipe);
/// Without those attributes, which are not valid ONNX.
Model withoutMarks(Model model);

/// Whether a mark that is in force is on a stage's node, or on the chief node of its kernel.
bool isMarked(const Draft& draft, StageId stage);

/// Evicts the results of the marked nodes in the Draft's Flow, and returns what became of each mark.
std::vector<Decision> evictMarked(const Draft& draft, Flow& flow);

}  // namespace fusescope::memory
