#include "optimizer/arithmetic/choices.h"

#include <algorithm>
#include <ranges>

#include "model/format/schemas.h"
#include "model/near_names.h"
#include "model/ops/operator.h"
#include "optimizer/node_choices.h"

namespace fusescope {
namespace {

/// Ends the name of a choice that a node has only by its type.
constexpr std::string_view byTypeMark = " by type";

void noteChoicesByType(const Graph& graph, Layered& choices, std::set<std::string>& unseen) {
  for (const Node& node : graph.nodes) {
    if (const auto found = choices.byType.find(node.op); found != choices.byType.end() && !node.origins.empty()) {
      choices.byNode.emplace(found->second + std::string(byTypeMark), NodeChoice{node.origins[0]});
      unseen.erase(node.op);
    }
    for (const GraphPtr& body : node.bodies()) noteChoicesByType(*body, choices, unseen);
  }
}

void requireKnownOperator(const std::string& type) {
  std::vector<std::string_view> names(std::from_range,
                                      ops::allOperators() | std::views::transform(&ops::Operator::name));
  if (std::ranges::contains(names, type)) return;
  if (std::ranges::contains(format::standardOperators(), type, &format::StandardOperator::name)) return;
  throw badInput("'{}' is no type of operator{}", type, suggestion(type, names));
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
    std::set<std::string> unseen(std::from_range, choices->byType | std::views::keys);
    noteChoicesByType(*original.graph, *choices, unseen);
    std::ranges::for_each(unseen, requireKnownOperator);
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
