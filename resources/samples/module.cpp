#include "resources/samples/module.h"

#include <cmath>

#include "model/inference.h"

namespace fusescope::samples {
namespace {

ValueId addValue(Graph& graph, Value value) {
  graph.values.push_back(std::move(value));
  return static_cast<ValueId>(graph.values.size()) - 1;
}

}  // namespace

ValueId Draft::input(std::string name, ElementType type, Shape shape) {
  const TensorType declared{type, std::move(shape)};
  return graph.inputs.emplace_back(addValue(graph, {.name = std::move(name), .type = declared, .declared = declared}));
}

void Draft::output(ValueId value, std::string name, Shape shape) {
  graph.values[value].name = std::move(name);
  graph.values[value].type = {ElementType::Float32, std::move(shape)};
  graph.values[value].declared = graph.values[value].type;
  graph.outputs.push_back(value);
}

Model Draft::finish(std::string name) && {
  graph.name = std::move(name);
  graph.link();
  return inferTypes({.graph = std::make_shared<const Graph>(std::move(graph)),
                     .opsets = {{"", 17}},
                     .irVersion = 8,
                     .producer = "fusescope",
                     .metadata = {{"weights", "seeded, not trained"}}});
}

Module Module::operator/(const std::string& name) const {
  Module inner = *this;
  inner.m_nodePrefix += name + "/";
  inner.m_weightPrefix += name + ".";
  return inner;
}

ValueId Module::op(const std::string& type, std::vector<ValueId> inputs, std::vector<Attribute> attributes) const {
  std::string name = m_nodePrefix + type;
  if (const int earlier = m_draft->nameCounts[name]++; earlier > 0) name += "_" + std::to_string(earlier);
  Graph& graph = m_draft->graph;
  const ValueId result = addValue(graph, {.name = name + "_output_0"});
  graph.nodes.push_back({.name = std::move(name),
                         .op = type,
                         .inputs = std::move(inputs),
                         .outputs = {result},
                         .attributes = std::move(attributes),
                         .origins = {NodePath{{static_cast<int>(graph.nodes.size())}}}});
  return result;
}

ValueId Module::weight(const std::string& name, const Extents& extents, float centre, float spread) const {
  // The standard's distributions differ between libraries; its engines do not.
  std::vector<float> values(elementCount(extents));
  for (float& value : values) value = centre + spread * (static_cast<float>(m_draft->random() >> 8) * 0x1p-23F - 1);
  return addValue(m_draft->graph, {.name = m_weightPrefix + name,
                                   .type = {ElementType::Float32, Shape(extents.begin(), extents.end())},
                                   .weight = Tensor::ofFloats(extents, values)});
}

ValueId Module::kernel(const Extents& extents, std::int64_t fanIn) const {
  return weight("weight", extents, 0, std::sqrt(3 / static_cast<float>(fanIn)));
}

ValueId Module::scalar(float value) const { return op("Constant", {}, {{"value", Tensor::ofFloats({}, {&value, 1})}}); }

ValueId Module::integers(const Extents& values) const {
  return op("Constant", {}, {{"value", Tensor::ofIntegers({std::ssize(values)}, values)}});
}

}  // namespace fusescope::samples
