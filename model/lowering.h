#pragma once

#include <span>
#include <vector>

#include "model/graph.h"
#include "model/kernel/program.h"

namespace fusescope {

/// The nodes that the outputs are computed from, in order. A value whose elements are known needs none.
std::vector<NodeId> neededNodes(const Graph& graph);

/// Expresses a static model, or a region of another (see `model/steps/`), in the kernel IR. A value whose elements are
/// known becomes a constant stage, so shape arithmetic leaves nothing to run. Throws, naming the node, for what we
/// cannot run.
kernel::Program lower(const Model& specialized);

/// Whether evaluateNode can compute this node: we have its operator, and its shapes are numbers.
bool canEvaluate(const Graph& graph, const Node& node, int opset);

/// The results of a node whose inputs are all constants, one for each of its outputs. They are computed when read.
std::vector<Tensor> evaluateNode(const Graph& graph, const Node& node, int opset);

/// The slow reference run, with each kernel in the evaluator.
std::vector<Tensor> evaluateModel(const Model& model, std::span<const Tensor> inputs);

}  // namespace fusescope
