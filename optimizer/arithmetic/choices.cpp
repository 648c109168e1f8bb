#include "optimizer/arithmetic/choices.h"

#include <utility>

#include "optimizer/node_choices.h"
#include "optimizer/operator_names.h"

namespace fusescope {
namespace {

/// Ends the name of a choice that a node has only by its type.
constexpr std::string_view byTypeMark = " by type";

void addTypes(const Graph& graph, std::vector<std::string_view>& types) {
  for (const Node& node : graph.nodes) {
    types.emplace_back(node.op);
    for (const GraphPtr& body : node.bodies()) addTypes(*body, types);
  }
}

void noteChoicesByType(const Graph& graph, Layered& choices) {
  for (const Node& node : graph.nodes) {
    if (const auto found = choices.byType.find(node.op); found != choices.byType.end() && !node.origins.empty())
      choices.byNode.emplace(found->second + std::string(byTypeMark), NodeChoice{node.origins[0]});
    for (const GraphPtr& body : node.bodies()) noteChoicesByType(*body, choices);
  }
}

bool takesTheQuickWay(const Node& node, const Layered& choices, const std::string& careful, const std::string& quick) {
  if (choices.byNode.empty() && choices.byType.empty()) return choices.all == quick;
  const std::vector<NodePath> origins = withOwners(node.origins);
  if (isChosen(choices.byNode, careful, origins)) return false;
  if (isChosen(choices.byNode, quick, origins)) return true;
  if (const auto own = choices.byType.find(node.op); own != choices.byType.end()) return own->second == quick;
  if (isChosen(choices.byNode, careful + std::string(byTypeMark), origins)) return false;
  return isChosen(choices.byNode, quick + std::string(byTypeMark), origins) || choices.all == quick;
}

}  // namespace

Recipe withArithmeticLocated(Recipe located, const Model& original) {
  for (Layered* choices : {&located.precisions.math, &located.precisions.sums}) {
    if (choices->byType.empty()) continue;
    std::vector<std::string_view> own;
    addTypes(*original.graph, own);
    for (const auto& [type, choice] : std::exchange(choices->byType, {}))
      choices->byType[operatorNamed(type, own)] = choice;
    noteChoicesByType(*original.graph, *choices);
  }
  return located;
}

bool hasFastMath(const Node& node, const Precisions& precisions) {
  return takesTheQuickWay(node, precisions.math, "exact", "fast");
}

bool hasNarrowSums(const Node& node, const Precisions& precisions) {
  return takesTheQuickWay(node, precisions.sums, "wide", "narrow");
}

}  // namespace fusescope
