// New names for a model's inputs and outputs.

#include <algorithm>
#include <set>

#include "model/inference.h"
#include "model/interface_edits.h"
#include "model/node_parts.h"

namespace fusescope {
namespace {

using Renames = std::map<std::string, std::string>;

/// In a body, only the values that stand for renamed ones are renamed.
GraphPtr withNames(const Graph& original, const Renames& renames, const std::set<std::string>& newNames, bool isBody) {
  Graph graph = original;
  Renames applied;
  for (Value& value : graph.values) {
    const auto rename = isBody && !value.captured ? renames.end() : renames.find(value.name);
    if (rename != renames.end()) {
      value.name = applied.insert(*rename).first->second;
    } else if (newNames.contains(value.name)) {
      throw badInput("the name '{}' is already taken", value.name);
    }
  }
  for (Node& node : graph.nodes) {
    for (GraphPtr* body : attributeBodiesOf(node)) *body = withNames(**body, applied, newNames, true);
  }
  return std::make_shared<const Graph>(std::move(graph));
}

}  // namespace

Model renameInterface(const Model& model, const Renames& names) {
  const Graph& graph = *model.graph;
  std::set<std::string> newNames;
  for (const auto& [from, to] : names) {
    const auto isIt = [&](ValueId id) { return graph.values[id].name == from; };
    if (std::ranges::none_of(graph.inputs, isIt) && std::ranges::none_of(graph.outputs, isIt)) {
      throw badInput("the model has no input or output '{}'", from);
    }
    if (to.empty()) throw badInput("the new name of '{}' is empty", from);
    if (!newNames.insert(to).second) throw badInput("the name '{}' is given twice", to);
  }
  Model result = model;
  result.graph = withNames(graph, names, newNames, false);
  return inferTypes(std::move(result));
}

}  // namespace fusescope
