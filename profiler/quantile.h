#pragma once

#include <algorithm>
#include <cmath>
#include <vector>

namespace fusescope {

/// Between the two nearest ranks, as NumPy has it. It reorders the values, of which there is at least one.
inline double quantileOf(std::vector<double>& values, double share) {
  const double rank = share * static_cast<double>(values.size() - 1);
  const auto below = values.begin() + static_cast<std::ptrdiff_t>(rank);
  std::ranges::nth_element(values, below);
  if (below + 1 == values.end()) return *below;
  return std::lerp(*below, *std::min_element(below + 1, values.end()), rank - std::floor(rank));
}

}  // namespace fusescope
