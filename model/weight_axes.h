#pragma once

#include <cstddef>
#include <optional>

#include "model/graph.h"

namespace fusescope {

/// How the weights of a convolution, a product or a recurrence lie.
struct WeightAxes {
  int channels = 0;  ///< along which the node's results lie
  int depth = 1;     ///< along which it sums
};

/// Absent for any other node, and for weights of a `rank` under 2.
std::optional<WeightAxes> weightAxesOf(const Node& node, std::size_t rank);

bool isRecurrence(const Node& node);

}  // namespace fusescope
