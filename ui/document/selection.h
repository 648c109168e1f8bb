#pragma once

#include <vector>

#include "renderers/diagram.h"

namespace fusescope::ui {

/// The one selection that every view shows.
struct Selection {
  std::vector<NodePath> nodes;  ///< original ones, sorted
  /// What was picked, where that says more than its nodes do: a block, a cluster, a rewritten node or an input.
  DiagramPtr diagram;
  ItemId item = none;

  static Selection of(DiagramPtr diagram, ItemId item) {
    std::vector<NodePath> nodes = diagram->originsOf({&item, 1});
    return {std::move(nodes), std::move(diagram), item};
  }

  bool operator==(const Selection&) const = default;
};

}  // namespace fusescope::ui
