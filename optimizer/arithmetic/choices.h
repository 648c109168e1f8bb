#pragma once

#include "model/graph.h"
#include "optimizer/recipe.h"

// How a node of a rewritten model does its arithmetic. A choice for any of the original nodes whose work it does comes
// first, then one for its own type, then one for theirs. Where those nodes disagree, the careful choice stands.

namespace fusescope {

/// Notes the types of the original nodes, which a rewritten model no longer has, in a Recipe whose nodes are located.
/// The result is for planning alone. Throws, suggesting near names, if a type is no operator.
Recipe withArithmeticLocated(Recipe located, const Model& original);

bool hasFastMath(const Node& node, const Precisions& precisions);
/// Whether they are asked for. They change only a node of 16 bits.
bool hasNarrowSums(const Node& node, const Precisions& precisions);

}  // namespace fusescope
