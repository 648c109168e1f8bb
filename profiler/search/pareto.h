#pragma once

#include <cstddef>
#include <span>
#include <utility>
#include <vector>

namespace fusescope {

/// The places of the points that no other beats in both cost and error, the cheapest first. One with a figure that is
/// not finite is left out.
std::vector<std::size_t> paretoFront(std::span<const std::pair<double, double>> costsAndErrors);

}  // namespace fusescope
