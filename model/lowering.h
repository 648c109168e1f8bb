#pragma once

#include <span>
#include <vector>

#include "model/graph.h"
#include "model/kernel/program.h"

namespace fusescope {

/// Expresses a specialized model in the kernel IR. A value whose elements are known becomes a constant stage, so shape
/// arithmetic leaves nothing to run. Throws, naming the node, for what we cannot run.
kernel::Program lower(const Model& specialized);

/// Whether evaluateNode can compute this node: we have its operator, and its shapes are numbers.
bool canEvaluate(const Graph& graph, const Node& node, int opset);

/// The results of a node whose inputs are all constants, one for each of its outputs. They are computed when read.
std::vector<Tensor> evaluateNode(const Graph& graph, const Node& node, int opset);

/// Specializes, lowers and evaluates: the slow reference run.
std::vector<Tensor> evaluateModel(const Model& model, std::span<const Tensor> inputs);

}  // namespace fusescope
