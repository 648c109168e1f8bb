#pragma once

#include <span>
#include <string_view>

#include "model/graph.h"
#include "optimizer/fusion/fusion_switch.h"
#include "optimizer/recipe.h"

namespace fusescope {

/// The rewrites in the order that they are tried, and then the clustering rules.
std::span<const FusionSwitch> fusionSwitches();
/// Null if there is none of this name.
const FusionSwitch* findSwitch(std::string_view name);

bool isOn(const Recipe& recipe, const FusionSwitch& fusion, bool exporting = false);
/// Whether a switch is off at any of these nodes, or at a node in whose body they lie. The Recipe's nodes are located.
bool isOffAt(const Recipe& recipe, std::string_view name, std::span<const NodePath> nodes);

/// The Recipe with these switches on or off for the back end that it runs on, said in as few words as it can be.
[[nodiscard]] Recipe withSwitches(Recipe recipe, std::span<const std::string_view> names, bool on);
/// The Recipe with a switch, or "all", on or off at these nodes of the original model.
[[nodiscard]] Recipe withOccurrences(Recipe recipe, const Model& original, std::string_view name,
                                     std::span<const NodePath> nodes, bool on);
/// The Recipe with "split" or "join" after a node of the original model, or with neither if `kind` is empty.
[[nodiscard]] Recipe withBoundary(Recipe recipe, const Model& original, const NodePath& node, std::string_view kind);

}  // namespace fusescope
