#include "optimizer/importers/operators/assembly.h"

#include <algorithm>
#include <array>
#include <ranges>

#include "model/distinct.h"
#include "model/format/schemas.h"
#include "model/inference.h"
#include "model/numeric.h"
#include "model/units.h"

namespace fusescope::importing {
namespace {

constexpr std::int64_t mostSeededWeights = 1 << 28;

/// Names that the usual sizes of a run go by.
std::string nameOfOpenAxis(std::string_view format, std::size_t axis, std::size_t rank, std::size_t highestRank) {
  constexpr std::string_view letters = "NCDHW";
  constexpr auto names = std::to_array<std::string_view>({"batch", "channels", "depth", "height", "width"});
  if (format.size() == rank && letters.contains(format[axis])) return std::string(names[letters.find(format[axis])]);
  return formatted("size{}", highestRank - rank + axis);
}

}  // namespace

Assembly::Assembly(bool holdsSeveral)
    : m_holdsSeveral(holdsSeveral),
      m_model{.opsets = {{"", 23}},
              .irVersion = 11,
              .producer = "fusescope",
              .metadata = {{"weights", "seeded, not trained"}}},
      m_graph{.name = "operators"} {}

void Assembly::begin(const DescribedOperator& described) {
  m_described = &described;
  m_name = claimName(m_names, described.node.op);
}

bool Assembly::has(std::size_t slot) const {
  return slot < described().inputs.size() && described().inputs[slot].type != ElementType::Unknown;
}

const DescribedTensor& Assembly::tensorAt(std::size_t slot) const {
  if (!has(slot)) throw badInput("it needs item {} of 'input_desc'", slot + 1);
  return described().inputs[slot];
}

ValueId Assembly::operand(std::size_t slot, const std::vector<std::string_view>& lastAxes) {
  const DescribedTensor& tensor = tensorAt(slot);
  if (tensor.elements) return constant(tensorOfReals(tensor.type, *tensor.extents(), *tensor.elements));
  const std::string name = nameFor(tensor, formatted("x{}", slot));
  TensorType type{.element = tensor.type};
  if (tensor.axes) {
    const std::size_t rank = tensor.axes->size();
    std::size_t highestRank = 0;
    for (const DescribedTensor& each : described().inputs)
      highestRank = std::max(highestRank, each.axes ? each.axes->size() : 0);
    type.shape.emplace();
    for (std::size_t axis = 0; axis < rank; ++axis) {
      const std::string symbol = rank - axis <= lastAxes.size()
                                     ? std::string(lastAxes[lastAxes.size() + axis - rank])
                                     : nameOfOpenAxis(tensor.format, axis, rank, highestRank);
      const SizeRange range = (*tensor.axes)[axis];
      type.shape->push_back(range.isOpen() ? Dim::symbol(m_holdsSeveral ? m_name + "_" + symbol : symbol)
                                           : range.least);
    }
    if (!tensor.extents()) m_open.push_back({name, *tensor.axes});
  }
  return m_graph.inputs.emplace_back(addValue({.name = name, .type = type, .declared = type}));
}

ValueId Assembly::weight(std::size_t slot, double centre, double spread) {
  const DescribedTensor& tensor = tensorAt(slot);
  const std::optional<Extents> extents = tensor.extents();
  if (tensor.elements || !extents) return operand(slot);
  m_weightElements += elementCount(*extents);
  if (m_weightElements > mostSeededWeights)
    throw badInput("the weights have more than {} elements in all", formatInteger(mostSeededWeights));
  if (!isFloat(tensor.type)) centre = spread = 4;
  return constant(Tensor::filled(tensor.type, *extents, [&](std::span<std::byte> bytes) {
    for (std::int64_t place = 0, count = elementCount(*extents); place < count; ++place)
      setReal(tensor.type, bytes.data(), place, centre + (spread * (static_cast<double>(m_random()) * 0x1p-31 - 1)));
  }));
}

ValueId Assembly::constant(const Tensor& elements) {
  return addValue({.name = claimName(m_names, m_name + ".weight"),
                   .type = {elements.type(), Shape(elements.extents().begin(), elements.extents().end())},
                   .weight = elements});
}

std::vector<ValueId> Assembly::chief(const std::string& op, std::vector<ValueId> inputs,
                                     std::vector<Attribute> attributes, std::size_t results) {
  return addNode({.name = m_name, .op = op, .inputs = std::move(inputs), .attributes = std::move(attributes)}, results);
}

ValueId Assembly::aside(const std::string& op, std::vector<ValueId> inputs, std::vector<Attribute> attributes) {
  Node node{.name = claimName(m_names, m_name + "_" + op), .op = op, .inputs = std::move(inputs)};
  node.attributes = std::move(attributes);
  return addNode(std::move(node), 1)[0];
}

ValueId Assembly::reordered(ValueId value, std::string_view from, std::string_view to) {
  if (from.empty() || to.empty() || from == to) return value;
  if (!std::ranges::is_permutation(from, to))
    throw badInput("the format {} is not an order of {}; give 'origin_format' and 'origin_shape' too", from, to);
  Extents order;
  for (const char letter : to) order.push_back(static_cast<std::int64_t>(from.find(letter)));
  return aside("Transpose", {value}, {{"perm", order}});
}

ValueId Assembly::reshaped(ValueId value, const Extents& sizes) {
  return aside("Reshape", {value, constant(Tensor::ofIntegers({std::ssize(sizes)}, sizes))});
}

void Assembly::give(std::size_t slot, ValueId value) {
  const DescribedTensor& tensor = described().outputs[slot];
  if (m_graph.values[value].type.element != tensor.type)
    value = aside("Cast", {value}, {{"to", std::int64_t{std::to_underlying(tensor.type)}}});
  const std::optional<Extents> found = m_graph.values[value].type.extents();
  if (const std::optional<Extents> wanted = tensor.extents(); found && wanted && *found != *wanted) {
    const auto longAxes = std::views::filter([](std::int64_t size) { return size != 1; });
    if (!std::ranges::equal(*found | longAxes, *wanted | longAxes))
      throw badInput("its result is {}, but 'output_desc' has {}", toString(*found), toString(*wanted));
    value = reshaped(value, *wanted);
  }
  Value& output = m_graph.values[value];
  output.name = nameFor(tensor, slot == 0 ? "y" : formatted("y{}", slot));
  output.declared = output.type;
  m_graph.outputs.push_back(value);
}

Model Assembly::finished() const {
  Graph graph = m_graph;
  graph.link();
  Model model = m_model;
  model.graph = std::make_shared<const Graph>(std::move(graph));
  model = inferTypes(std::move(model));
  requireRunnable(model);
  return model;
}

std::string Assembly::nameFor(const DescribedTensor& tensor, const std::string& otherwise) {
  return claimName(m_names, (m_holdsSeveral ? m_name + "_" : "") + (tensor.name.empty() ? otherwise : tensor.name));
}

ValueId Assembly::addValue(Value value) {
  m_graph.values.push_back(std::move(value));
  return static_cast<ValueId>(m_graph.values.size()) - 1;
}

std::vector<ValueId> Assembly::addNode(Node node, std::size_t results) {
  node.origins = {NodePath{{static_cast<int>(m_graph.nodes.size())}}};
  while (node.outputs.size() < results) {
    node.outputs.push_back(addValue(
        {.name = claimName(m_names, node.name + "_output"), .producer = static_cast<NodeId>(m_graph.nodes.size())}));
  }
  if (const auto violation = format::schemaViolation(m_model, m_graph, node)) throw node.error(*violation);
  Node& added = m_graph.nodes.emplace_back(std::move(node));
  inferNode(m_model, m_graph, added);
  if (m_graph.values[added.outputs[0]].type.element == ElementType::Unknown) std::ignore = finished();  // says why
  return added.outputs;
}

}  // namespace fusescope::importing
