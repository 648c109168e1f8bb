#pragma once

#include <optional>
#include <string>

#include "model/ops/operator.h"

// Which operators run on which types. A definition is written for numbers of whole bytes. One that never looks at an
// element works on any type unchanged, as it can be given a code in place of each.

namespace fusescope::ops {

/// Whether each element of the node's result is one of its inputs' or zero, or it reads nothing but a shape.
bool onlyMovesElements(const Node& node);
/// Whether it asks only what kind of float each element is.
bool onlyTestsElements(const Node& node);

/// Whether no input or output is known to be of strings or complex numbers, or to be a container.
bool holdsOnlyNumbers(const Graph& graph, const Node& node);

/// Why the operator cannot run on the types of the node's inputs and outputs; absent if it can.
std::optional<std::string> typeObstacle(const Operator& op, const Graph& graph, const Node& node);

}  // namespace fusescope::ops
