#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>

#include "model/graph.h"

namespace fusescope::rewriting {

/// What a pattern may look at: the graph as rewritten so far, and what it is being rewritten for. It lasts for one
/// sweep of one pattern.
struct Scope {
  /// An operation between a tensor and a number that leaves the tensor's shape alone.
  struct WithNumber {
    ValueId tensor = none;
    double number = 0;
  };

  const Graph& graph;
  int opset = 0;
  bool exporting = false;
  bool forOnnxRuntime = false;  ///< its own operators may be used
  mutable std::unordered_map<std::string, int> seen;

  [[nodiscard]] const Value& value(ValueId id) const { return graph.values[id]; }
  [[nodiscard]] const std::string& name(ValueId id) const { return value(id).name; }
  [[nodiscard]] ElementType element(ValueId id) const { return value(id).type.element; }
  [[nodiscard]] NodeId idOf(const Node& node) const { return static_cast<NodeId>(&node - graph.nodes.data()); }
  /// The first `id` that came with this key in this sweep.
  [[nodiscard]] int firstWith(std::string key, int id) const;

  /// Null if `id` is `none`, or changes from run to run.
  [[nodiscard]] const Tensor* constant(ValueId id) const;
  /// The value of a constant with one element.
  [[nodiscard]] std::optional<double> scalar(ValueId id) const;
  /// The constant input at `slot`, or the attribute that older opsets have in its place. Empty if there is neither,
  /// and absent if it changes from run to run.
  [[nodiscard]] std::optional<Extents> list(const Node& node, std::size_t slot, std::string_view attribute = {}) const;
  /// The constant input of a binary node, or `none`. It comes second, unless the node is an Add or a Mul.
  [[nodiscard]] ValueId constantOperand(const Node& node) const;
  [[nodiscard]] bool readsOnlyConstants(const Node& node) const;
  /// The node as `op` of a tensor and a number. The number comes second, unless `op` is Add or Mul.
  [[nodiscard]] std::optional<WithNumber> withNumber(const Node* node, std::string_view op) const;

  /// Null if the rank is unknown.
  [[nodiscard]] const Shape* shape(ValueId id) const;
  /// -1 if it is unknown.
  [[nodiscard]] std::int64_t rank(ValueId id) const;
  /// The axis counted from the front, or -1 if the value may have no such axis.
  [[nodiscard]] std::int64_t axisOf(ValueId id, std::int64_t axis) const;
  /// Unknown if the value may have no such axis.
  [[nodiscard]] Dim dim(ValueId id, std::int64_t axis) const;
  /// True only where that is certain.
  [[nodiscard]] bool sameShape(ValueId a, ValueId b) const;
  /// Whether an operation between the two is certain to have the shape of `target`.
  [[nodiscard]] bool broadcastsTo(ValueId id, ValueId target) const;
  /// A float of at most 32 bits: runtimes compute Gelu, LayerNormalization and Attention in no more than that.
  [[nodiscard]] bool fitsFloat32(ValueId id) const;

  [[nodiscard]] bool isUsed(ValueId id) const;
  /// The standard node that makes the value as its first output, if its operator is `op` or `op` is empty.
  [[nodiscard]] const Node* producer(ValueId id, std::string_view op = {}) const;
  /// As producer(), if only one node needs the value.
  [[nodiscard]] const Node* privateProducer(ValueId id, std::string_view op = {}) const;
  /// The Split that makes the value, as any of its outputs.
  [[nodiscard]] const Node* splitter(ValueId id) const;
  /// The first node of this operator that reads the value.
  [[nodiscard]] const Node* reader(ValueId id, std::string_view op) const;
  /// The nodes of this operator that read it as their first input, the oldest first.
  [[nodiscard]] std::vector<const Node*> readers(ValueId id, std::string_view op) const;
  /// The node that reads the value, if nothing else does and it is no graph output.
  [[nodiscard]] const Node* soleReader(ValueId id) const;
};

/// Whether the node is this arithmetic operator on two inputs, without the `axis` of early opsets' broadcasting.
bool isBinary(const Node* node, std::string_view op);

/// Whether the node is one of the standard operators in a list such as "Add Sub".
bool isAnyOf(const Node* node, std::string_view ops);

/// Whether its results may differ between two runs on the same inputs, as far as can be told.
bool mayVary(const Node& node);

/// The input of a binary node that is not `known`.
inline ValueId otherInput(const Node& node, ValueId known) {
  return node.inputs[0] == known ? node.inputs[1] : node.inputs[0];
}

}  // namespace fusescope::rewriting
