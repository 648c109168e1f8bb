#pragma once

#include <stop_token>
#include <vector>

#include "model/graph.h"

namespace fusescope {

/// All that is wrong with a model, the worst first: Model::problems, what ONNX's checker says of each node, and unused
/// weights. Reads no weight. It loads ONNX's schemas, so call it off the UI thread.
std::vector<Problem> findProblems(const Model& model, const std::stop_token& stop = {});

}  // namespace fusescope
