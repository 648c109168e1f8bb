#pragma once

#include <functional>
#include <span>
#include <vector>

#include "model/graph.h"
#include "optimizer/recipe.h"

namespace fusescope {

/// Takes a tensor for each of a node's inputs (an empty one where it is left out) and then for each of its captures.
/// Gives one for each of its outputs.
using ForeignNode = std::function<std::vector<Tensor>(std::span<const Tensor>)>;

/// Runs on ONNX Runtime a node that we cannot, of the model's main graph or of a body. The three must outlive the
/// result. The session is made in the first call, when the inputs' types are sure. Errors name the node.
ForeignNode onOnnxRuntime(const Model& model, const Graph& graph, const Node& node, const Running& running,
                          int threads = 0);

}  // namespace fusescope
