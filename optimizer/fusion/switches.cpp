#include "optimizer/fusion/switches.h"

#include <algorithm>

#include "optimizer/dfp/rules.h"
#include "optimizer/node_choices.h"
#include "optimizer/rewrite/rules.h"
#include "optimizer/ships_on.h"

namespace fusescope {
namespace {

bool startsOn(const FusionSwitch& fusion, bool exporting) {
  return fusion.start == FusionSwitch::Start::On || (fusion.start == FusionSwitch::Start::NotInExports && !exporting);
}

/// Puts each switch's own name in the place of "all" at these nodes.
void spellOutAll(NodeChoices& choices, const std::vector<NodeChoice>& nodes) {
  for (const NodeChoice& node : nodes) {
    if (choices.erase({"all", node}) == 0) continue;
    for (const FusionSwitch& each : fusionSwitches()) choices.emplace(each.name, node);
  }
}

}  // namespace

std::span<const FusionSwitch> fusionSwitches() {
  static const std::vector<FusionSwitch> all = [] {
    std::vector<FusionSwitch> switches;
    for (const rewriting::Tier tier : rewriting::tiers()) {
      for (const rewriting::Rule* rule : tier) switches.push_back(rule->about);
    }
    switches.append_range(dfp::rules);
    return switches;
  }();
  return all;
}

const FusionSwitch* findSwitch(std::string_view name) {
  const auto found = std::ranges::find(fusionSwitches(), name, &FusionSwitch::name);
  return found == fusionSwitches().end() ? nullptr : &*found;
}

bool isOn(const Recipe& recipe, const FusionSwitch& fusion, bool exporting) {
  return recipe.allows(fusion.name) && (startsOn(fusion, exporting) || recipe.fusionOn.contains(fusion.name));
}

bool isOffAt(const Recipe& recipe, std::string_view name, std::span<const NodePath> nodes) {
  if (recipe.fusionOffAt.empty()) return false;
  const std::vector<NodePath> places = withOwners(nodes);
  return isChosen(recipe.fusionOffAt, name, places) || isChosen(recipe.fusionOffAt, "all", places);
}

Recipe withSwitches(Recipe recipe, std::span<const std::string_view> names, bool on) {
  const bool exporting = shipsOnOnnxRuntime(recipe);
  const Recipe before = recipe;
  recipe.fusionOff.clear();
  recipe.fusionOn.clear();
  for (const FusionSwitch& each : fusionSwitches()) {
    const bool isNamed = std::ranges::contains(names, each.name) || std::ranges::contains(names, "all");
    const bool forRuns = isNamed ? on : isOn(before, each, false);
    const bool forExports = isNamed ? on && exporting : isOn(before, each, true);
    if (!forRuns && startsOn(each, false)) recipe.fusionOff.emplace(each.name);
    if ((forRuns && !startsOn(each, false)) || (forExports && !startsOn(each, true)))
      recipe.fusionOn.emplace(each.name);
  }
  if (std::ranges::none_of(fusionSwitches(), [&](const FusionSwitch& each) { return isOn(recipe, each); })) {
    recipe.fusionOff = {"all"};
  }
  return recipe;
}

Recipe withOccurrences(Recipe recipe, const Model& original, std::string_view name, std::span<const NodePath> nodes,
                       bool on) {
  recipe = withNodesLocated(std::move(recipe), original);
  const std::vector<NodeChoice> chosen = choicesOf(original, nodes);
  if (name == "all") {
    for (const FusionSwitch& each : fusionSwitches()) unchoose(recipe.fusionOffAt, each.name, nodes);
  } else if (on) {
    spellOutAll(recipe.fusionOffAt, chosen);
  }
  unchoose(recipe.fusionOffAt, name, nodes);
  for (const NodeChoice& node : on ? std::vector<NodeChoice>() : chosen) recipe.fusionOffAt.emplace(name, node);
  return recipe;
}

Recipe withBoundary(Recipe recipe, const Model& original, const NodePath& node, std::string_view kind) {
  recipe = withNodesLocated(std::move(recipe), original);
  for (const std::string_view each : {"split", "join"}) unchoose(recipe.boundaries, each, {&node, 1});
  if (!kind.empty()) recipe.boundaries.emplace(kind, choicesOf(original, {&node, 1}).front());
  return recipe;
}

}  // namespace fusescope
