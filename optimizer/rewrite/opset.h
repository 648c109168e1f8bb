#pragma once

#include <optional>
#include <string>

#include "optimizer/rewrite/editor.h"

// Moves a graph to a newer opset, from 11 up to 23, where every node can keep its meaning.

namespace fusescope::rewriting {

/// Why the graph cannot move, if it cannot.
std::optional<std::string> obstacleToOpset(const Editor& editor, int from, int to);

/// Converts the editor's nodes, and sets the versions in `model`.
void raiseOpset(Editor& editor, Model& model, int to);

}  // namespace fusescope::rewriting
