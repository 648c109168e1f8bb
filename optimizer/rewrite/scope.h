#pragma once

#include <optional>
#include <string_view>

#include "model/graph.h"

namespace fusescope::rewriting {

/// What a pattern may look at: the graph as rewritten so far, and what it is being rewritten for.
struct Scope {
  const Graph& graph;
  int opset = 0;
  bool exporting = false;

  [[nodiscard]] const Value& value(ValueId id) const { return graph.values[id]; }
  /// Null if `id` is `none`, or changes from run to run.
  [[nodiscard]] const Tensor* constant(ValueId id) const;
  /// The value of a constant with one element.
  [[nodiscard]] std::optional<double> scalar(ValueId id) const;
  /// Null if the rank is unknown.
  [[nodiscard]] const Shape* shape(ValueId id) const;
  /// True only where that is certain.
  [[nodiscard]] bool sameShape(ValueId a, ValueId b) const;
  /// Whether an operation between the two is certain to have the shape of `target`.
  [[nodiscard]] bool broadcastsTo(ValueId id, ValueId target) const;
  /// A float of at most 32 bits: runtimes compute Gelu, LayerNormalization and Attention in no more than that.
  [[nodiscard]] bool isNarrowFloat(ValueId id) const;

  /// The standard node that makes the value, if its operator is `op` or `op` is empty.
  [[nodiscard]] const Node* producer(ValueId id, std::string_view op = {}) const;
  /// The first node of this operator that reads the value.
  [[nodiscard]] const Node* reader(ValueId id, std::string_view op) const;
  /// The node that reads the value, if nothing else does and it is no graph output.
  [[nodiscard]] const Node* soleReader(ValueId id) const;
};

/// Whether the node is this arithmetic operator on two inputs, without the `axis` of early opsets' broadcasting.
bool isBinary(const Node* node, std::string_view op);

/// The input of a binary node that is not `known`.
inline ValueId otherInput(const Node& node, ValueId known) {
  return node.inputs[0] == known ? node.inputs[1] : node.inputs[0];
}

}  // namespace fusescope::rewriting
