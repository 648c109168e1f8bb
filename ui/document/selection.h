#pragma once

#include <algorithm>
#include <optional>
#include <string>
#include <vector>

#include "renderers/diagram.h"

namespace fusescope::ui {

/// A tensor on its way from one node to others. It is told by original nodes, so that it outlives a Plan.
struct Edge {
  QString tensor;
  QString type;                ///< "float32[1, 64, 56, 56]"
  std::vector<NodePath> from;  ///< the chief one first; empty for an input, or a copy that planning added
  std::vector<NodePath> to;    ///< sorted
  /// Where it was picked in the DFP view: the clusters at its ends, for as long as that is the view of the Plan.
  DiagramPtr diagram;
  int fromCluster = none;
  std::vector<int> toClusters;

  /// The links of a signal that end in `target` or, if that is `none`, anywhere.
  static Edge of(const DiagramPtr& diagram, int signal, ItemId target);

  bool operator==(const Edge&) const = default;
};

/// The one selection that every view shows.
struct Selection {
  std::vector<NodePath> nodes;  ///< original ones, sorted
  /// What was picked, where that says more than its nodes do: a block, a cluster, a rewritten node or an input.
  DiagramPtr diagram;
  ItemId item = none;
  // In the place of nodes, one of these.
  std::optional<Edge> edge;
  std::string pattern;

  static Selection of(DiagramPtr diagram, ItemId item) {
    std::vector<NodePath> nodes = diagram->originsOf({&item, 1});
    return {std::move(nodes), std::move(diagram), item};
  }

  [[nodiscard]] bool contains(const NodePath& node) const { return std::ranges::binary_search(nodes, node); }
  [[nodiscard]] bool containsAnyOf(std::span<const NodePath> some) const {
    return std::ranges::any_of(some, [this](const NodePath& node) { return contains(node); });
  }

  bool operator==(const Selection&) const = default;
};

}  // namespace fusescope::ui
