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

/// A Loop's first two inputs are its trip count and its condition.
constexpr std::size_t loopControls = 2;

/// If, Loop, Scan and SequenceMap.
bool isControlFlow(const Node& node);
/// Of such a node: its body, or an If's branches for true and for false. Throws if one is missing.
std::vector<GraphPtr> bodiesToRun(const Node& node);

/// What the body captures and, if it is a function's or an expansion, its arguments.
std::vector<Binding> bindingsOf(const Graph& graph, const Node& node, const Graph& body);

/// Of an If. Throws if the branch is missing.
GraphPtr branchOf(const Node& node, bool condition);
std::optional<bool> knownCondition(const Graph& graph, const Node& node);

/// The type of a control node's body input, as far as the node's own inputs tell.
TensorType iterationInputType(const Graph& graph, const Node& node, std::size_t slot);
/// The type of a control node's result, from its inferred bodies.
TensorType controlResultType(const Graph& graph, const Node& node, std::size_t slot);

}  // namespace fusescope::ops
