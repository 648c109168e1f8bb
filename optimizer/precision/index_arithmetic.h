#pragma once

#include <vector>

#include "model/graph.h"

namespace fusescope::retyping {

/// For each node, whether the floats that it computes are sizes, positions or indices, which 16 bits would spoil from
/// 2,049 on: those that come from shapes, those that only end as integers or as scales of a Resize, and angles that are
/// made from integers.
std::vector<bool> findIndexArithmetic(const Graph& graph);

}  // namespace fusescope::retyping
