// A part of a model as a model.

#include <algorithm>
#include <ranges>
#include <set>

#include "model/edits/exposing.h"
#include "model/inference.h"
#include "model/interface_edits.h"
#include "model/near_names.h"
#include "model/node_parts.h"

namespace fusescope {
namespace {

/// For each value, whether it is a weight or is computed from nothing else.
std::vector<bool> madeOfConstants(const Graph& graph) {
  std::vector<bool> constant(graph.values.size());
  for (std::size_t id = 0; id < constant.size(); ++id) constant[id] = graph.values[id].weight.has_value();
  for (const Node& node : graph.nodes) {
    const bool isConstant = std::ranges::all_of(sourcesOf(node), [&](ValueId id) { return constant[id]; });
    for (const ValueId output : node.outputs) {
      if (output != none) constant[output] = isConstant;
    }
  }
  return constant;
}

/// Adds to `kept` the producers of what the kept nodes read, for as long as `comesAlong` says so.
void keepProducers(const Graph& graph, std::vector<bool>& kept, const std::function<bool(ValueId)>& comesAlong) {
  for (auto id = std::ssize(graph.nodes) - 1; id >= 0; --id) {
    if (!kept[id]) continue;
    for (const ValueId source : sourcesOf(graph.nodes[id])) {
      if (graph.values[source].producer != none && comesAlong(source)) kept[graph.values[source].producer] = true;
    }
  }
}

/// An input's sizes are numbers or names, so an expression becomes a name of its own.
void turnIntoInput(Value& value) {
  if (value.type.element == ElementType::Unknown)
    throw badInput("cannot cut at '{}', as its type is not known", value.name);
  value.symbolic.reset();
  for (std::size_t axis = 0; value.type.shape && axis < value.type.shape->size(); ++axis) {
    Dim& size = (*value.type.shape)[axis];
    if (size.isKnown() && !size.number()) size = Dim::symbol(size.toString());
  }
  value.declared = value.type;
}

Model extracted(const Model& model, const std::vector<bool>& kept, const std::vector<ValueId>& outputs) {
  const Graph& whole = *model.graph;
  Graph part{.name = whole.name, .outputs = outputs, .unparsed = whole.unparsed};
  std::vector<ValueId> newIds(whole.values.size(), none);
  std::vector<ValueId> cutInputs;
  const auto carryOver = [&](ValueId& id) {
    if (id == none) return;
    if (newIds[id] == none) {
      newIds[id] = static_cast<ValueId>(part.values.size());
      Value& value = part.values.emplace_back(whole.values[id]);
      const bool isCut = value.producer != none && !kept[value.producer];
      if (isCut) value.weight = std::exchange(value.inferred, std::nullopt);
      if (isCut && !value.weight) cutInputs.push_back(newIds[id]);
    }
    id = newIds[id];
  };
  std::set<int> origins;
  for (std::size_t id = 0; id < kept.size(); ++id) {
    if (!kept[id]) continue;
    Node& node = part.nodes.emplace_back(whole.nodes[id]);
    for (auto* list : {&node.inputs, &node.captures, &node.outputs}) std::ranges::for_each(*list, carryOver);
    for (const NodePath& origin : node.origins) origins.insert(origin.steps.front());
  }
  std::ranges::for_each(part.outputs, carryOver);
  for (const ValueId input : whole.inputs) {
    if (newIds[input] != none) part.inputs.push_back(newIds[input]);
  }
  for (const ValueId input : cutInputs) turnIntoInput(part.values[input]);
  part.inputs.append_range(cutInputs);

  Model result = model;
  result.graph = std::make_shared<const Graph>(std::move(part));
  std::erase_if(result.problems, [&](const Problem& p) { return p.node && !origins.contains(p.node->steps.front()); });
  return inferTypes(std::move(result));
}

/// A node inside a body stands for the body's owner.
std::vector<bool> selectionOf(const Graph& graph, std::span<const NodePath> paths) {
  std::map<int, std::vector<NodeId>> byOrigin;
  for (NodeId id = 0; id < std::ssize(graph.nodes); ++id) {
    for (const NodePath& origin : graph.nodes[id].origins) byOrigin[origin.steps.front()].push_back(id);
  }
  std::vector<bool> selected(graph.nodes.size());
  for (const NodePath& path : paths) {
    const auto found = path.steps.empty() ? byOrigin.end() : byOrigin.find(path.steps.front());
    if (found == byOrigin.end()) throw badInput("the model has no node #{}", path.toString());
    for (const NodeId id : found->second) selected[id] = true;
  }
  return selected;
}

/// What is read outside the selection. Of results that nothing reads, only a node's first counts.
std::vector<ValueId> resultsOf(const Graph& graph, const std::vector<bool>& selected) {
  std::vector<ValueId> results;
  for (std::size_t id = 0; id < selected.size(); ++id) {
    if (!selected[id]) continue;
    std::vector<ValueId> outputs = graph.nodes[id].outputs;
    std::erase(outputs, none);
    const bool isUnread =
        std::ranges::all_of(outputs, [&](ValueId output) { return graph.values[output].consumers.empty(); });
    for (const ValueId output : outputs) {
      const Value& value = graph.values[output];
      const bool leaves =
          value.isOutput || std::ranges::any_of(value.consumers, [&](NodeId consumer) { return !selected[consumer]; });
      if (leaves || (isUnread && output == outputs.front())) results.push_back(output);
    }
  }
  return results;
}

std::vector<ValueId> valuesNamed(const Graph& graph, const std::string& name) {
  const auto value = std::ranges::find(graph.values, name, &Value::name);
  if (value != graph.values.end()) return {static_cast<ValueId>(value - graph.values.begin())};
  const auto outputsOf = [&](std::string_view node) {
    const auto count = node.empty() ? 0 : std::ranges::count(graph.nodes, node, &Node::name);
    if (count > 1) throw badInput("{} nodes are named '{}'; give the name of a value instead", count, node);
    return count == 1 ? std::ranges::find(graph.nodes, node, &Node::name)->outputs : std::vector<ValueId>();
  };
  std::vector<ValueId> outputs = outputsOf(name);
  const std::size_t colon = name.rfind(':');
  const auto slot = colon == std::string::npos ? std::nullopt : wholeTextAs<std::size_t>(name.substr(colon + 1));
  if (outputs.empty() && slot) {
    outputs = outputsOf(name.substr(0, colon));
    if (!outputs.empty() && *slot >= outputs.size())
      throw badInput("'{}' asks for too late an output: the node has {}, counted from 0", name, outputs.size());
    outputs = {outputs.empty() ? none : outputs[*slot]};
  }
  std::erase(outputs, none);
  return outputs;
}

Error unknownOutput(const Graph& graph, const std::string& name) {
  std::vector<std::string_view> names(std::from_range, graph.values | std::views::transform(&Value::name));
  names.append_range(graph.nodes | std::views::transform(&Node::name));
  return badInput("the model has no value, node or output of a node called '{}'{}", name, suggestion(name, names));
}

}  // namespace

Model cutOut(const Model& model, std::span<const NodePath> nodes) {
  const Graph& graph = *model.graph;
  std::vector<bool> kept = selectionOf(graph, nodes);
  const std::vector<bool> constant = madeOfConstants(graph);
  // Shape arithmetic comes along too: as an input, it would make the shapes depend on the data.
  const auto comesAlong = [&](ValueId id) { return constant[id] || graph.values[id].symbolic.has_value(); };

  std::vector<ValueId> outputs = resultsOf(graph, kept);
  if (outputs.empty()) throw badInput("there is nothing to cut out: no node with a result is selected");
  if (!std::ranges::all_of(outputs, comesAlong))
    std::erase_if(outputs, [&](ValueId id) { return comesAlong(id) && !graph.values[id].isOutput; });
  keepProducers(graph, kept, comesAlong);
  return extracted(model, kept, outputs);
}

Model cutAt(const Model& model, std::span<const std::string> outputs) {
  if (outputs.empty()) throw badInput("a model needs at least one output");
  const auto graph = std::make_shared<Graph>(*model.graph);
  std::vector<bool> kept(graph->nodes.size());
  std::vector<ValueId> values;
  for (const std::string& name : outputs) {
    std::vector<ValueId> named = valuesNamed(*graph, name);
    if (named.empty()) named = exposeFromBodies(*graph, name);
    if (named.empty()) throw unknownOutput(*graph, name);
    for (const ValueId id : named) {
      if (!std::ranges::contains(values, id)) values.push_back(id);
      if (graph->values[id].producer != none) kept[graph->values[id].producer] = true;
    }
  }
  keepProducers(*graph, kept, [](ValueId) { return true; });
  Model whole = model;
  whole.graph = graph;
  return extracted(whole, kept, values);
}

}  // namespace fusescope
