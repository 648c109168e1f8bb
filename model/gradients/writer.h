#pragma once

#include <string>
#include <unordered_set>
#include <vector>

#include "model/gradients/roles.h"
#include "model/graph.h"

namespace fusescope::gradients {

/// What is added is written for this opset, and holds in the later ones.
constexpr int oldestOpset = 13;

/// Adds standard nodes to a copy of a model's graph, and works out their types as it goes. The values that the model
/// has keep their ids.
class Writer {
 public:
  using Ids = std::vector<ValueId>;
  using Attributes = std::vector<Attribute>;

  explicit Writer(const Model& model);

  /// The nodes from now on come from `origin`, and their names start with `scope`.
  void beginFor(const Node& origin, std::string scope);
  void setPurpose(Purpose purpose) { m_purpose = purpose; }

  /// Returns the last of the node's results.
  ValueId add(std::string op, Ids inputs, Attributes attributes = {}, int results = 1);
  ValueId addInput(const std::string& name, TensorType type);
  /// Makes the value an output of this name, and of this type.
  void addOutput(const std::string& name, ValueId value, TensorType type);

  ValueId constant(Tensor tensor);
  ValueId list(const Extents& integers);
  /// A scalar of the type that `like` has.
  ValueId number(double value, ValueId like);

  [[nodiscard]] ElementType element(ValueId value) const { return m_graph.values[value].type.element; }
  /// Throws, naming the origin, if the rank is unknown.
  [[nodiscard]] Shape shape(ValueId value) const;
  [[nodiscard]] std::int64_t rank(ValueId value) const { return std::ssize(shape(value)); }
  /// The sizes from axis `first` on. Throws, naming the origin, if one is open.
  [[nodiscard]] Extents fixedSizes(ValueId value, std::size_t first = 0) const;
  /// The error for a gradient that cannot be derived.
  [[nodiscard]] Error refusal(std::string_view cause) const;

  ValueId times(ValueId value, double factor);
  /// The value where the condition holds, and 0 elsewhere.
  ValueId masked(ValueId condition, ValueId value);
  ValueId cast(ValueId value, ElementType type);
  ValueId reshaped(ValueId value, const Extents& sizes);
  ValueId reshapedLike(ValueId value, ValueId like);
  ValueId transposed(ValueId value, const Extents& order);
  ValueId sliced(ValueId value, const Extents& axes, const Extents& starts, const Extents& ends, const Extents& steps);
  /// With zeros before and after the last axes, one for each amount. A negative amount crops.
  ValueId padded(ValueId value, const Extents& before, const Extents& after);
  /// No axes leave the value as it is.
  ValueId summed(ValueId value, const Extents& axes, bool keepsAxes);
  /// Undoes a broadcast from the shape of `like`.
  ValueId summedLike(ValueId value, ValueId like);
  ValueId expandedLike(ValueId value, ValueId like);
  /// The value, divided by the number of elements that `whole` has for each of `part`'s.
  ValueId averaged(ValueId value, ValueId whole, ValueId part);

  Graph finish() &&;

 private:
  ValueId addValue(const std::string& wantedName);
  ValueId sizesOf(ValueId value);

  const Model& m_model;
  Graph m_graph;
  std::unordered_set<std::string> m_valueNames;
  std::unordered_set<std::string> m_nodeNames;
  const Node* m_origin = nullptr;
  std::string m_scope;
  Purpose m_purpose = Purpose::Loss;
  int m_place = 0;  ///< among the nodes of the origin
};

/// first, first + 1, ... up to `end`.
Extents countingUp(std::int64_t first, std::int64_t end);
/// 0, 2, 3, ... up to `rank`.
Extents axesButChannels(std::int64_t rank);

}  // namespace fusescope::gradients
