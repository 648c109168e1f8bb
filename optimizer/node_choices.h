#pragma once

#include <span>
#include <string_view>

#include "model/graph.h"
#include "optimizer/recipe.h"

namespace fusescope {

/// What a NodeChoice calls the node: its name, or else that of its first output.
std::string nameForChoosing(const Graph& graph, const Node& node);

/// These nodes of an original model, with their names.
std::vector<NodeChoice> choicesOf(const Model& original, std::span<const NodePath> nodes);

/// The nodes that one choice means. Throws, suggesting near names, if there is none.
std::vector<NodeChoice> findNodes(const Model& original, const NodeChoice& wanted);

/// Likewise for each path and name, but throws also if one means several nodes.
std::vector<NodePath> findSingleNodes(const Model& original, const std::map<NodePath, std::string>& wanted);

/// The Recipe with each chosen node as this model has it, by both path and name. A name wins over a path that leads to
/// another node. Throws, suggesting near names, if the model lacks one.
Recipe withNodesLocated(Recipe recipe, const Model& original);

/// Whether `what` is chosen for any of the nodes, in choices that have been located.
bool isChosen(const NodeChoices& choices, std::string_view what, std::span<const NodePath> nodes);

/// The nodes, and those whose bodies they lie in.
std::vector<NodePath> withOwners(std::span<const NodePath> nodes);

/// Takes back `what` for these nodes.
void unchoose(NodeChoices& choices, std::string_view what, std::span<const NodePath> nodes);

}  // namespace fusescope
