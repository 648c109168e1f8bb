#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/graph.h"

namespace fusescope::ops {

/// Results of up to this many elements are worked out during inference, where the inputs are known.
constexpr std::int64_t smallTensor = 4096;
/// Integer tensors of up to this many elements are followed in terms of named sizes.
constexpr std::int64_t smallList = 128;

/// A node as its operator's definition sees it. Whatever is missing or malformed throws an error that names the node.
class Call {
 public:
  Call(const Graph& graph, const Node& node, int opset) : m_graph(graph), m_node(node), m_opset(opset) {}

  [[nodiscard]] const Graph& graph() const { return m_graph; }
  [[nodiscard]] const Node& node() const { return m_node; }
  [[nodiscard]] int opset() const { return m_opset; }

  [[nodiscard]] std::size_t inputCount() const { return m_node.inputs.size(); }
  [[nodiscard]] bool has(std::size_t slot) const { return m_node.input(slot) != none; }
  [[nodiscard]] bool gives(std::size_t slot) const {
    return slot < m_node.outputs.size() && m_node.outputs[slot] != none;
  }
  [[nodiscard]] const Value& value(std::size_t slot) const;
  [[nodiscard]] ElementType element(std::size_t slot) const { return value(slot).type.element; }
  [[nodiscard]] const Shape& shape(std::size_t slot) const;
  [[nodiscard]] int rank(std::size_t slot) const { return static_cast<int>(shape(slot).size()); }
  /// The shape, which must have this rank.
  [[nodiscard]] const Shape& shape(std::size_t slot, int rank) const;

  /// The elements of a short integer input, of which any may be unknown. Absent if even their number is.
  [[nodiscard]] std::optional<std::vector<Dim>> dims(std::size_t slot) const;
  /// The elements of a small input, if they are the same in every run.
  [[nodiscard]] std::optional<Extents> numbers(std::size_t slot) const;
  [[nodiscard]] std::optional<std::vector<double>> reals(std::size_t slot) const;
  /// A list that older opsets give as an attribute, and newer ones as an input. Empty if neither is there.
  [[nodiscard]] std::optional<std::vector<Dim>> dims(std::string_view attribute, std::size_t slot) const;
  [[nodiscard]] std::optional<Extents> numbers(std::string_view attribute, std::size_t slot) const;

  /// An attribute of any type, or null.
  [[nodiscard]] const AttributeValue* consult(std::string_view name) const;
  template <class T>
  [[nodiscard]] const T* find(std::string_view name) const {
    const AttributeValue* attribute = consult(name);
    require(!attribute || std::holds_alternative<T>(*attribute), "attribute '{}' has the wrong type", name);
    return std::get_if<T>(attribute);
  }
  /// Attributes. One with no `otherwise` must be there.
  [[nodiscard]] std::int64_t integer(std::string_view name, std::optional<std::int64_t> otherwise = {}) const;
  [[nodiscard]] bool flag(std::string_view name, bool otherwise = false) const {
    return integer(name, otherwise ? 1 : 0) != 0;
  }
  /// An integer from 1 to the greatest int.
  [[nodiscard]] std::int64_t count(std::string_view name, std::optional<std::int64_t> otherwise = {}) const;
  [[nodiscard]] double real(std::string_view name, double otherwise) const;
  [[nodiscard]] std::string text(std::string_view name, std::string_view otherwise) const;
  [[nodiscard]] Extents integers(std::string_view name, const Extents& otherwise = {}) const;
  /// Whether the definition has asked for the attribute at this place in the node's list.
  [[nodiscard]] bool wasConsulted(std::size_t attribute) const;

  /// Counted from the front.
  [[nodiscard]] int axis(std::int64_t axis, int rank) const;
  /// For each axis, whether it is among these.
  [[nodiscard]] std::vector<bool> axisMask(const Extents& axes, int rank) const;

  /// The better known of two sizes that must be equal. `what` names them in the error.
  [[nodiscard]] Dim unified(const Dim& a, const Dim& b, std::string_view what) const;
  [[nodiscard]] Shape broadcastShapes(const Shape& a, const Shape& b) const;
  /// Throws unless the input has this shape, or broadcasts to it.
  void requireShape(std::size_t slot, const Shape& wanted) const;
  void requireBroadcastsTo(std::size_t slot, const Shape& target) const;

  template <class... Args>
  void require(bool holds, std::format_string<const Args&...> format, const Args&... args) const {
    if (!holds) fail(format.get(), std::make_format_args(args...));
  }

 private:
  [[noreturn]] void fail(std::string_view format, std::format_args arguments) const;

  const Graph& m_graph;
  const Node& m_node;
  int m_opset;
  mutable std::uint64_t m_consulted = 0;  ///< a bit for each attribute
};

/// A Call whose results' types are being worked out.
class Inference : public Call {
 public:
  Inference(const Graph& graph, const Node& node, int opset)
      : Call(graph, node, opset), m_results(node.outputs.size()) {}

  /// These pass over an output that the node does not have.
  void setType(TensorType type, std::size_t slot = 0);
  void setShape(Shape shape, std::size_t slot = 0);
  void setElement(ElementType element, std::size_t slot);

  [[nodiscard]] const TensorType& resultType(std::size_t slot = 0) const { return m_results.at(slot); }
  /// How many elements the first result has; 1 if its rank is not known.
  [[nodiscard]] Dim resultCount() const;

 private:
  std::vector<TensorType> m_results;
};

Shape shapeOf(const Extents& extents);
/// Absent unless all are numbers.
std::optional<Extents> numbersOf(const std::vector<Dim>& dims);
/// The product of the sizes from `first` up to `last`.
Dim productOf(const Shape& shape, std::size_t first = 0, std::size_t last = SIZE_MAX);
/// Whether two sizes are sure to differ.
bool differ(const Dim& a, const Dim& b);

/// False only if `size` is sure to be no multiple of `unit`.
bool mayDivide(const Dim& unit, const Dim& size);

}  // namespace fusescope::ops
