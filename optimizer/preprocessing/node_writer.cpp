#include "optimizer/preprocessing/node_writer.h"

#include <array>

namespace fusescope {
namespace {

constexpr std::string_view preprocessingScope = "/preprocess/";

}  // namespace

NodeWriter::NodeWriter(Graph& graph, int opset, ValueId formerInput)
    : m_graph(graph), m_opset(opset), m_formerInput(formerInput), m_names(graph) {
  const std::vector<NodeId>& readers = graph.values[formerInput].consumers;
  if (readers.empty()) throw badInput("no node reads the input that is to be preprocessed");
  m_origins = {graph.nodes[readers[0]].origins.at(0)};
}

ValueId NodeWriter::add(const std::string& op, std::vector<ValueId> inputs, std::vector<Attribute> attributes) {
  const auto result = static_cast<ValueId>(m_graph.values.size());
  const std::string name = m_names.forNode(std::string(preprocessingScope) + op);
  m_graph.values.push_back({.name = m_names.forValue(name + "_output")});
  m_graph.nodes.push_back({.name = name,
                           .op = op,
                           .inputs = std::move(inputs),
                           .outputs = {result},
                           .attributes = std::move(attributes),
                           .origins = m_origins,
                           .role = op + std::to_string(result)});
  return result;
}

ValueId NodeWriter::weight(const std::string& role, Tensor tensor) {
  m_graph.values.push_back({.name = m_names.forValue(std::string(preprocessingScope) + role),
                            .type = {tensor.type(), Shape(std::from_range, tensor.extents())},
                            .weight = std::move(tensor)});
  return static_cast<ValueId>(m_graph.values.size() - 1);
}

ValueId NodeWriter::integers(const Extents& values) {
  return weight("integers", Tensor::ofIntegers({std::ssize(values)}, values));
}

ValueId NodeWriter::channelValues(const std::vector<float>& values) {
  return weight("channels", Tensor::ofFloats({std::ssize(values), 1, 1}, values));
}

ValueId NodeWriter::scalar(float value) { return weight("value", Tensor::ofFloats({}, {&value, 1})); }

ValueId NodeWriter::cast(ValueId x, ElementType type) {
  return add("Cast", {x}, {{"to", std::int64_t{std::to_underlying(type)}}});
}

ValueId NodeWriter::slice(ValueId x, const Extents& axes, const Extents& starts, const Extents& ends) {
  if (m_opset < 10) return add("Slice", {x}, {{"axes", axes}, {"starts", starts}, {"ends", ends}});
  return add("Slice", {x, integers(starts), integers(ends), integers(axes)});
}

ValueId NodeWriter::reversedChannels(ValueId x) {
  if (m_opset < 10) return add("Gather", {x, integers({2, 1, 0})}, {{"axis", std::int64_t{1}}});
  return add("Slice", {x, integers({2}), integers({-4}), integers({1}), integers({-1})});
}

ValueId NodeWriter::clip(ValueId x, float least, float most) {
  if (m_opset < 11) return add("Clip", {x}, {{"min", least}, {"max", most}});
  return add("Clip", {x, scalar(least), scalar(most)});
}

ValueId NodeWriter::pad(ValueId x, const Extents& pads, float value) {
  if (m_opset < 11) return add("Pad", {x}, {{"pads", pads}, {"value", value}});
  return add("Pad", {x, integers(pads), scalar(value)});
}

ValueId NodeWriter::resize(ValueId x, float down, float across) {
  const ValueId region = m_opset < 13 ? weight("region", Tensor::ofFloats({0}, {})) : none;
  const ValueId scales = weight("scales", Tensor::ofFloats({4}, std::array{1.0F, 1.0F, down, across}));
  return add("Resize", {x, region, scales}, {{"mode", std::string("linear")}});
}

void NodeWriter::finish(ValueId result) {
  m_graph.nodes.back().outputs = {m_formerInput};
  m_graph.values.resize(result);
  m_graph.link();
}

}  // namespace fusescope
