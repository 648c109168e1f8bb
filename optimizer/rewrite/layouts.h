#pragma once

#include <optional>

#include "optimizer/rewrite/replacement.h"

// Reading and writing the nodes that only move data, in the spelling of any opset.

namespace fusescope::rewriting {

/// A Transpose's order of axes. Empty if the node is null, or no Transpose, or the order is unknown.
Extents orderOf(const Scope& scope, const Node* node);
/// The order of one Transpose that does the work of two.
Extents composed(const Extents& first, const Extents& second);
Extents inverted(const Extents& order);

/// Whether the node's result has the elements of its first input, in the same order.
bool keepsOrder(const Scope& scope, const Node* node);
/// A constant second input by which a Reshape turns one shape into the other. `from` may be null.
std::optional<Extents> reshapeTarget(const Shape* from, const Shape& to);

/// A stretch of one axis of a tensor.
struct Stretch {
  ValueId source = none;
  std::int64_t axis = 0;
  std::int64_t start = 0;
  std::int64_t end = 0;

  bool operator==(const Stretch&) const = default;
};
/// What the value is, if a Slice or a Split takes it out of an axis of a fixed size.
std::optional<Stretch> stretchOf(const Scope& scope, ValueId value);

/// What a Slice takes from one axis.
struct Cut {
  std::int64_t axis = 0;
  std::int64_t start = 0;
  std::int64_t end = 0;
  std::int64_t step = 1;
};
/// Absent unless the node is a Slice with constant bounds, on a tensor of known rank.
std::optional<std::vector<Cut>> cutsOf(const Scope& scope, const Node* node);

/// Adds nothing if the order is the plain one.
ValueId addTranspose(Replacement& replacement, ValueId input, const Extents& order);
/// Steps other than 1 need opset 10.
ValueId addSlice(Replacement& replacement, ValueId input, const std::vector<Cut>& cuts);
std::vector<ValueId> addSplit(Replacement& replacement, ValueId input, std::int64_t axis, const Extents& sizes);
/// A node such as Unsqueeze, whose axes became its second input in opset 13.
ValueId addWithAxes(Replacement& replacement, std::string op, ValueId input, const Extents& axes);
/// Makes the newest node the heir of the chief one, and returns `value`.
ValueId asHeir(Replacement& replacement, ValueId value);

}  // namespace fusescope::rewriting
