#pragma once

#include "backends/backend.h"
#include "optimizer/recipe.h"

namespace fusescope {

/// The graph that the Recipe would export, whole, on ONNX Runtime. `plan` is the provisional one of the same two.
///
/// A session is either profiled or not, so settle() records some runs of a second session, and runTimed() gives their
/// times in turn. Every run that gives latency or outputs is of the first session, which is not instrumented.
std::unique_ptr<Executable> compileForOnnxRuntime(const PlanPtr& plan, const Model& original, const Recipe& recipe);

}  // namespace fusescope
