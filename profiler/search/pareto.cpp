#include "profiler/search/pareto.h"

#include <algorithm>
#include <cmath>

namespace fusescope {

std::vector<std::size_t> paretoFront(std::span<const std::pair<double, double>> costsAndErrors) {
  std::vector<std::size_t> order;
  for (std::size_t place = 0; const auto& [cost, error] : costsAndErrors) {
    if (std::isfinite(cost) && std::isfinite(error)) order.push_back(place);
    ++place;
  }
  std::ranges::stable_sort(order, {}, [&](std::size_t place) { return costsAndErrors[place]; });
  std::vector<std::size_t> front;
  for (const std::size_t place : order) {
    if (front.empty() || costsAndErrors[place].second < costsAndErrors[front.back()].second) front.push_back(place);
  }
  return front;
}

}  // namespace fusescope
