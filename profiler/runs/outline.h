#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>

#include "model/graph.h"
#include "optimizer/decision.h"
#include "optimizer/recipe.h"

namespace fusescope {

/// As much of a node as it takes to name it, and to find it again in another export.
struct OutlinedNode {
  std::string op;  ///< empty if it is not known
  std::string name;
  std::string output;  ///< its first, if it has no name

  /// As nameForChoosing().
  [[nodiscard]] const std::string& key() const { return name.empty() ? output : name; }

  bool operator==(const OutlinedNode&) const = default;
};

/// Every node of an original model, those in bodies too.
using NodeOutline = std::map<NodePath, OutlinedNode>;

NodeOutline outlineOf(const Model& original);

/// Its name or, without one, "Conv #7".
std::string nameIn(const NodeOutline& outline, const NodePath& node);
/// "Conv 'stem/conv1'", or "Conv #7"
std::string labelIn(const NodeOutline& outline, const NodePath& node);
/// The label of its chief node, or "the model".
std::string placeOf(const Decision& decision, const NodeOutline& outline);

/// Where the nodes of one export of a model are in the next. A node is found by a name that is unique in both, and
/// otherwise by its operator and its place between those that were found so. A doubtful node is not matched.
/// It refers to both outlines.
class Rematch {
 public:
  Rematch(const NodeOutline& before, const NodeOutline& after);

  /// Those that were found, sorted.
  [[nodiscard]] std::vector<NodePath> carried(std::span<const NodePath> nodes) const;
  /// The Recipe with its choices of nodes moved to the new export. Each that found no node is taken out, and
  /// `remarks` gets a line for it, as for each that went to a node of another name.
  [[nodiscard]] Recipe carried(Recipe recipe, std::vector<std::string>& remarks) const;

 private:
  [[nodiscard]] std::vector<NodePath> follow(const NodeChoice& choice, std::string_view what,
                                             std::vector<std::string>& remarks) const;

  const NodeOutline* m_before;
  const NodeOutline* m_after;
  std::map<NodePath, NodePath> m_matches;
};

}  // namespace fusescope
