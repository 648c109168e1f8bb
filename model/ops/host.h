#pragma once

#include <span>
#include <vector>

#include "model/graph.h"

// Operators that run on the host, in this one place for every back end.

namespace fusescope::ops {

/// Whether we have the node's operator, but the kernel IR cannot express it on these types.
bool runsOnHost(const Graph& graph, const Node& node);

/// Takes a tensor for each of the node's inputs, and gives one for each of its outputs. Errors name the node.
std::vector<Tensor> computeOnHost(const Graph& graph, const Node& node, int opset, std::span<const Tensor> inputs);

}  // namespace fusescope::ops
