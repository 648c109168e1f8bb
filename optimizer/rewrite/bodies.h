#pragma once

#include <span>

#include "optimizer/rewrite/rule.h"

namespace fusescope::rewriting {

/// The nodes of one of `owner`'s bodies in its place, reading `inputs`.
Outcome bodyInPlaceOf(const Scope& scope, const Node& owner, const Graph& body, std::span<const ValueId> inputs);

}  // namespace fusescope::rewriting
