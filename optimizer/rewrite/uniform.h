#pragma once

#include <optional>

#include "optimizer/rewrite/scope.h"

namespace fusescope::rewriting {

/// The number that each element of the value is, if they are sure to be the same. Its shape may be open, as that of
/// TensorFlow's `ones_like` is. A constant of more than `mostRead` elements is not looked into.
std::optional<double> uniformOf(const Scope& scope, ValueId value, std::int64_t mostRead = 4096);

/// How many elements a reduction takes together, if its axes and their sizes are fixed.
std::optional<std::int64_t> reducedCount(const Scope& scope, const Node& reduction);

/// A constant of one number throughout.
Tensor uniformTensor(ElementType type, const Extents& extents, double number);

}  // namespace fusescope::rewriting
