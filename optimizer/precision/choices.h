#pragma once

#include <span>
#include <string>
#include <string_view>

#include "model/graph.h"
#include "optimizer/decision.h"
#include "optimizer/recipe.h"

namespace fusescope {

/// "own", "fp32", "int8-weights", "int4-weights", "fp16", "bf16" and "int8", in the order of Precision.
std::span<const std::string_view> precisionNames();
std::string_view nameOf(Precision precision);
/// Throws, listing the names, if it is none of them.
Precision precisionNamed(std::string_view name);
/// Own for a type that is none of the three floats.
Precision precisionOfType(ElementType type);

/// Whether the Recipe chooses a precision for any node.
bool choosesPrecision(const Recipe& recipe);

/// Chooses `what` for these nodes of the original model, in the place of whatever was. An empty `what` takes it back.
void chooseFor(NodeChoices& choices, std::string_view what, const Model& original, std::span<const NodePath> nodes);

}  // namespace fusescope
