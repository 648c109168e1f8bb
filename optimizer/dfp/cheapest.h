#pragma once

#include <algorithm>
#include <map>
#include <ranges>
#include <vector>

#include "model/tensor.h"

namespace fusescope::dfp {

/// Ranks the sizes of tiles or blocks by a cost model. Of equals, the earlier wins.
class Cheapest {
 public:
  void add(const Extents& sizes, double cost) {
    if (!std::ranges::contains(m_ranked | std::views::values, sizes)) m_ranked.emplace(cost, sizes);
  }

  [[nodiscard]] double leastCost() const { return m_ranked.begin()->first; }

  /// Those that the model cannot rule out.
  [[nodiscard]] std::vector<Extents> inOrder() const {
    constexpr std::size_t most = 6;
    constexpr double doubt = 1.25;
    std::vector<Extents> sizes;
    for (const auto& [cost, candidate] : m_ranked | std::views::take(most)) {
      if (cost <= doubt * leastCost()) sizes.push_back(candidate);
    }
    return sizes;
  }

 private:
  std::multimap<double, Extents> m_ranked;
};

}  // namespace fusescope::dfp
