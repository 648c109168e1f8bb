#pragma once

#include <optional>
#include <vector>

#include "model/graph.h"

namespace fusescope::retyping {

/// Float32, float16 and bfloat16: those that a node can move between.
constexpr bool isRetypable(ElementType type) { return isFloat(type) && type != ElementType::Float64; }

/// The type of the node's first input of floats, or else of its first such result. Unknown if it has neither.
ElementType ownFloatType(const Graph& graph, const Node& node);

/// Which of a node's inputs and results change with the type that it computes in.
struct FloatPorts {
  std::vector<bool> inputs;
  std::vector<bool> outputs;
};

/// Absent if the node's operator does not take that type at this opset.
std::optional<FloatPorts> floatPortsOf(const Graph& graph, const Node& node, int opset, ElementType type);

}  // namespace fusescope::retyping
