#include "model/gradients/writer.h"

#include <algorithm>
#include <numeric>

#include "model/distinct.h"
#include "model/inference.h"
#include "model/numeric.h"
#include "model/ops/call.h"

namespace fusescope::gradients {
namespace {}  // namespace

Extents countingUp(std::int64_t first, std::int64_t end) {
  Extents numbers(std::max<std::int64_t>(end - first, 0));
  std::ranges::iota(numbers, first);
  return numbers;
}

Extents axesButChannels(std::int64_t rank) {
  Extents axes = countingUp(1, rank);
  axes[0] = 0;
  return axes;
}

Writer::Writer(const Model& model) : m_model(model), m_graph(*model.graph) {
  for (const Value& value : m_graph.values) m_valueNames.insert(value.name);
  for (const Node& node : m_graph.nodes) m_nodeNames.insert(node.name);
}

void Writer::beginFor(const Node& origin, std::string scope) {
  m_origin = &origin;
  m_scope = std::move(scope);
  m_place = 0;
}

ValueId Writer::addValue(const std::string& wantedName) {
  m_graph.values.push_back({.name = claimName(m_valueNames, wantedName, 1)});
  return static_cast<ValueId>(m_graph.values.size()) - 1;
}

ValueId Writer::add(std::string op, Ids inputs, Attributes attributes, int results) {
  const std::string_view prefix = m_purpose == Purpose::FilterGradient ? "filter_" : "";
  Node node{.name = claimName(m_nodeNames, formatted("{}/{}{}", m_scope, prefix, op), 1),
            .op = std::move(op),
            .inputs = std::move(inputs),
            .attributes = std::move(attributes),
            .role = roleFor(m_purpose, m_origin->op, m_place++)};
  if (!m_origin->origins.empty()) node.origins = {m_origin->origins.front()};
  for (int slot = 0; slot < results; ++slot) {
    node.outputs.push_back(addValue(formatted("{}_output_{}", node.name, slot)));
    m_graph.values.back().producer = static_cast<NodeId>(m_graph.nodes.size());
  }
  inferNode(m_model, m_graph, m_graph.nodes.emplace_back(std::move(node)));
  return m_graph.nodes.back().outputs.back();
}

ValueId Writer::addInput(const std::string& name, TensorType type) {
  const ValueId input = m_graph.inputs.emplace_back(addValue(name));
  m_graph.values[input].declared = m_graph.values[input].type = std::move(type);
  return input;
}

void Writer::addOutput(const std::string& name, ValueId value, TensorType type) {
  if (m_graph.values[value].isOutput) value = add("Identity", {value});
  Value& output = m_graph.values[value];
  output.name = claimName(m_valueNames, name, 1);
  output.declared = std::move(type);
  output.isOutput = true;
  m_graph.outputs.push_back(value);
}

ValueId Writer::constant(Tensor tensor) { return add("Constant", {}, {{"value", std::move(tensor)}}); }

ValueId Writer::list(const Extents& integers) { return constant(Tensor::ofIntegers({std::ssize(integers)}, integers)); }

ValueId Writer::number(double value, ValueId like) { return constant(tensorOfReals(element(like), {}, {&value, 1})); }

Error Writer::refusal(std::string_view cause) const {
  return m_origin->error(formatted("a training step cannot go back through it, as {}", cause));
}

Shape Writer::shape(ValueId value) const {
  const Value& known = m_graph.values[value];
  if (!known.type.shape) throw refusal(formatted("the shape of '{}' is not known", known.name));
  return *known.type.shape;
}

Extents Writer::fixedSizes(ValueId value, std::size_t first) const {
  const Shape whole = shape(value);
  const auto sizes = ops::numbersOf(Shape(whole.begin() + static_cast<std::ptrdiff_t>(first), whole.end()));
  if (sizes) return *sizes;
  throw refusal(formatted("'{}' is {}; fix these dimensions with --dim", m_graph.values[value].name, toString(whole)));
}

ValueId Writer::sizesOf(ValueId value) {
  const auto sizes = m_graph.values[value].type.extents();
  return sizes ? list(*sizes) : add("Shape", {value});
}

ValueId Writer::times(ValueId value, double factor) {
  return factor == 1 ? value : add("Mul", {value, number(factor, value)});
}

ValueId Writer::masked(ValueId condition, ValueId value) { return add("Where", {condition, value, number(0, value)}); }

ValueId Writer::cast(ValueId value, ElementType type) {
  if (element(value) == type) return value;
  return add("Cast", {value}, {{"to", std::int64_t{std::to_underlying(type)}}});
}

ValueId Writer::reshaped(ValueId value, const Extents& sizes) { return add("Reshape", {value, list(sizes)}); }

ValueId Writer::reshapedLike(ValueId value, ValueId like) {
  return shape(value) == shape(like) ? value : add("Reshape", {value, sizesOf(like)});
}

ValueId Writer::transposed(ValueId value, const Extents& order) { return add("Transpose", {value}, {{"perm", order}}); }

ValueId Writer::sliced(ValueId value, const Extents& axes, const Extents& starts, const Extents& ends,
                       const Extents& steps) {
  return add("Slice", {value, list(starts), list(ends), list(axes), list(steps)});
}

ValueId Writer::padded(ValueId value, const Extents& before, const Extents& after) {
  const std::int64_t axes = rank(value);
  Extents pads(2 * axes);
  std::ranges::copy_backward(before, pads.begin() + axes);
  std::ranges::copy_backward(after, pads.end());
  return pads == Extents(pads.size()) ? value : add("Pad", {value, list(pads)});
}

ValueId Writer::summed(ValueId value, const Extents& axes, bool keepsAxes) {
  if (axes.empty()) return value;
  return add("ReduceSum", {value, list(axes)}, {{"keepdims", std::int64_t{keepsAxes ? 1 : 0}}});
}

ValueId Writer::summedLike(ValueId value, ValueId like) {
  const Shape from = shape(value);
  Shape to = shape(like);
  to.insert(to.begin(), from.size() - to.size(), 1);
  Extents axes = countingUp(0, std::ssize(from));
  std::erase_if(axes, [&](std::int64_t axis) { return to[axis] != Dim(1) || from[axis] == Dim(1); });
  return reshapedLike(summed(value, axes, true), like);
}

ValueId Writer::expandedLike(ValueId value, ValueId like) { return add("Expand", {value, sizesOf(like)}); }

ValueId Writer::averaged(ValueId value, ValueId whole, ValueId part) {
  const Dim count = ops::productOf(shape(whole)) / ops::productOf(shape(part));
  if (const auto known = count.number()) return times(value, 1 / static_cast<double>(*known));
  return add("Div", {value, cast(add("Div", {add("Size", {whole}), add("Size", {part})}), element(value))});
}

Graph Writer::finish() && {
  m_graph.link();
  return std::move(m_graph);
}

}  // namespace fusescope::gradients
