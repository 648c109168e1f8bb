#pragma once

#include <optional>
#include <vector>

#include "model/graph.h"

// How a node and its bodies fit together.

namespace fusescope::ops {

/// A value of a body, and the value of the enclosing graph that it stands for.
struct Binding {
  ValueId inside = none;
  ValueId outside = none;
};

/// What the body captures and, if it is a function's, its arguments.
std::vector<Binding> bindingsOf(const Graph& graph, const Node& node, const Graph& body);

/// Of an If. Throws if the branch is missing.
GraphPtr branchOf(const Node& node, bool condition);
std::optional<bool> knownCondition(const Graph& graph, const Node& node);

/// The type of a Loop's or a Scan's body input, as far as the node's own inputs tell.
TensorType iterationInputType(const Graph& graph, const Node& node, std::size_t slot);
/// The type of an If's, a Loop's or a Scan's result, from its inferred bodies.
TensorType controlResultType(const Graph& graph, const Node& node, std::size_t slot);

}  // namespace fusescope::ops
