#include "model/edits/edge_types.h"

#include <algorithm>

#include "model/inference.h"
#include "model/interface_edits.h"
#include "model/near_names.h"
#include "model/numeric.h"

namespace fusescope {
namespace {

ElementType edgeTypeNamed(const std::string& name) {
  for (int number = 1; number <= std::to_underlying(ElementType::BFloat16); ++number) {
    if (const auto type = static_cast<ElementType>(number); isNumeric(type) && nameOf(type) == name) return type;
  }
  throw badInput("'{}' is no type of numbers", name);
}

/// The new type of each of `edge` that gets one.
std::map<ValueId, ElementType> changesAt(const Graph& graph, const std::vector<ValueId>& edge, const EdgeTypes& types,
                                         std::string_view side) {
  std::vector<std::string_view> names;
  std::map<ValueId, ElementType> changes;
  for (const ValueId id : edge) {
    const Value& value = graph.values[id];
    names.emplace_back(value.name);
    const bool isPlain = value.type.containers.empty() && isNumeric(value.type.element);
    const bool isNamed = types.contains(value.name);
    if (!isNamed && !(types.contains("*") && isPlain && isFloat(value.type.element))) continue;
    if (!isPlain || (side == "input" && !isFloat(value.type.element)))
      throw badInput("{} '{}' is {}, and cannot be given another type", side, value.name, value.type.toString());
    const ElementType type = edgeTypeNamed(types.at(isNamed ? value.name : "*"));
    if (type != value.type.element) changes[id] = type;
  }
  for (const auto& [name, type] : types) {
    if (name != "*" && !std::ranges::contains(names, name))
      throw badInput("the model has no {} '{}'{}", side, name, suggestion(name, names));
  }
  return changes;
}

/// A Cast that belongs to the node beside it.
Node edgeCast(const Graph& graph, NodeId beside, ValueId from, ValueId to) {
  Node cast{.op = "Cast", .inputs = {from}, .outputs = {to}, .role = "Cast" + std::to_string(to)};
  cast.attributes = {{"to", std::int64_t{std::to_underlying(graph.values[to].type.element)}}};
  if (beside != none && !graph.nodes[beside].origins.empty()) cast.origins = {graph.nodes[beside].origins[0]};
  return cast;
}

}  // namespace

Model withEdgeTypes(const Model& model, const EdgeTypes& inputs, const EdgeTypes& outputs) {
  const Graph& old = *model.graph;
  std::map<ValueId, ElementType> changes = changesAt(old, old.inputs, inputs, "input");
  changes.merge(changesAt(old, old.outputs, outputs, "output"));

  // What the nodes and their bodies know moves to another name, and the edge gets a new value under the old one.
  std::map<std::string, std::string> innerNames;
  for (const auto& [id, type] : changes) {
    const Value& value = old.values[id];
    std::string& name = innerNames[value.name] = formatted("{}_{}", value.name, nameOf(value.type.element));
    while (std::ranges::contains(old.values, name, &Value::name)) name += '_';
  }
  Model result = renameInterface(model, innerNames);
  Graph graph = *result.graph;
  for (const auto& [id, type] : changes) {
    const Value& value = old.values[id];
    const auto edge = static_cast<ValueId>(graph.values.size());
    Value& added = graph.values.emplace_back(Value{.name = value.name, .type = value.type, .declared = value.declared});
    added.type.element = type;
    if (added.declared) added.declared->element = type;
    const bool isInput = std::ranges::contains(graph.inputs, id);
    graph.nodes.push_back(isInput ? edgeCast(graph, value.consumers.empty() ? none : value.consumers[0], edge, id)
                                  : edgeCast(graph, value.producer, id, edge));
    std::ranges::replace(graph.inputs, id, edge);
    std::ranges::replace(graph.outputs, id, edge);
  }
  graph.link();
  result.graph = std::make_shared<const Graph>(std::move(graph));
  return inferTypes(std::move(result));
}

}  // namespace fusescope
