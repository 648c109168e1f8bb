#pragma once

#include <optional>
#include <string>

#include "optimizer/rewrite/editor.h"

// Moves a model to a newer opset, from 7 on, where every node can keep its meaning.

namespace fusescope::rewriting {

/// The first opset that has the operator of a node that a pattern makes; 0 if all from 7 on have it.
int opsetOf(const Node& node);

/// Why the model cannot move, if it cannot.
std::optional<std::string> obstacleToOpset(const Model& model, int to);

/// Converts every node, those in bodies too.
Model raiseOpset(const Model& model, int to, Ledger& ledger);
/// The same outside a rewrite, with the types inferred.
Model atOpset(const Model& model, int to);

}  // namespace fusescope::rewriting
