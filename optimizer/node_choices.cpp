#include "optimizer/node_choices.h"

#include <algorithm>

#include "model/near_names.h"

namespace fusescope {
namespace {

/// Every node of a model, those in bodies too.
class NodeDirectory {
 public:
  explicit NodeDirectory(const Model& model) { add(*model.graph); }

  [[nodiscard]] NodeChoice at(const NodePath& path) const {
    const auto found = m_byPath.find(path);
    if (found == m_byPath.end()) throw badInput("the model has no node {}", path.toString());
    return {path, found->second};
  }

  [[nodiscard]] std::vector<NodeChoice> find(const NodeChoice& wanted) const {
    if (wanted.name.empty()) return {at(wanted.path)};
    const auto there = m_byPath.find(wanted.path);
    if (there != m_byPath.end() && there->second == wanted.name) return {wanted};

    const bool isPrefix = wanted.name.ends_with('*') && !m_byName.contains(wanted.name);
    const std::string name = wanted.name.substr(0, wanted.name.size() - (isPrefix ? 1 : 0));
    std::vector<NodeChoice> found;
    for (auto next = m_byName.lower_bound(name); next != m_byName.end(); ++next) {
      if (isPrefix ? !next->first.starts_with(name) : next->first != name) break;
      found.push_back({next->second, next->first});
    }
    if (!found.empty()) return found;
    std::vector<std::string_view> names;
    names.reserve(m_byName.size());
    for (const auto& entry : m_byName) names.emplace_back(entry.first);
    throw badInput("the model has no node '{}'{}", wanted.name, suggestion(name, names));
  }

 private:
  void add(const Graph& graph) {
    for (const Node& node : graph.nodes) {
      if (node.origins.empty()) continue;
      const std::string name = nameForChoosing(graph, node);
      if (m_byPath.emplace(node.origins[0], name).second) m_byName.emplace(name, node.origins[0]);
      for (const GraphPtr& body : node.bodies()) add(*body);
    }
  }

  std::map<NodePath, std::string> m_byPath;
  std::multimap<std::string, NodePath> m_byName;
};

NodeChoices::const_iterator findChoice(const NodeChoices& choices, std::string_view what, const NodePath& node) {
  const auto found = choices.lower_bound({std::string(what), {node}});
  return found != choices.end() && found->first == what && found->second.path == node ? found : choices.end();
}

}  // namespace

std::string nameForChoosing(const Graph& graph, const Node& node) {
  return node.name.empty() && !node.outputs.empty() && node.outputs[0] != none ? graph.values[node.outputs[0]].name
                                                                               : node.name;
}

std::vector<NodeChoice> choicesOf(const Model& original, std::span<const NodePath> nodes) {
  const NodeDirectory directory(original);
  std::vector<NodeChoice> choices;
  for (const NodePath& path : nodes) choices.push_back(directory.at(path));
  return choices;
}

std::vector<NodeChoice> findNodes(const Model& original, const NodeChoice& wanted) {
  return NodeDirectory(original).find(wanted);
}

std::vector<NodePath> findSingleNodes(const Model& original, const std::map<NodePath, std::string>& wanted) {
  const NodeDirectory directory(original);
  std::vector<NodePath> paths;
  for (const auto& [path, name] : wanted) {
    const std::vector<NodeChoice> found = directory.find({path, name});
    if (found.size() > 1) throw badInput("the model has {} nodes '{}', where one is wanted", found.size(), name);
    paths.push_back(found[0].path);
  }
  return paths;
}

Recipe withNodesLocated(Recipe recipe, const Model& original) {
  if (std::ranges::all_of(recipe.nodeChoices(), &NodeChoices::empty)) return recipe;
  const NodeDirectory directory(original);
  for (NodeChoices* choices : recipe.nodeChoices()) {
    for (const auto& [what, wanted] : std::exchange(*choices, {})) {
      for (const NodeChoice& found : directory.find(wanted)) choices->emplace(what, found);
    }
  }
  return recipe;
}

bool isChosen(const NodeChoices& choices, std::string_view what, std::span<const NodePath> nodes) {
  return !choices.empty() && std::ranges::any_of(nodes, [&](const NodePath& node) {
    return findChoice(choices, what, node) != choices.end();
  });
}

std::vector<NodePath> withOwners(std::span<const NodePath> nodes) {
  std::vector<NodePath> paths;
  for (NodePath path : nodes) {
    for (; !path.steps.empty(); path.steps.resize(std::max<std::size_t>(path.steps.size(), 2) - 2))
      paths.push_back(path);
  }
  return paths;
}

void unchoose(NodeChoices& choices, std::string_view what, std::span<const NodePath> nodes) {
  for (const NodePath& node : nodes) {
    if (const auto found = findChoice(choices, what, node); found != choices.end()) choices.erase(found);
  }
}

}  // namespace fusescope
