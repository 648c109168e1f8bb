#pragma once

#include <algorithm>
#include <numeric>
#include <vector>

namespace fusescope {

/// Disjoint sets of the numbers below a size, each of which starts alone.
class Partition {
 public:
  explicit Partition(std::size_t size) : m_parents(size) { std::ranges::iota(m_parents, 0); }

  /// The lowest of its set.
  int leaderOf(int member) {
    while (m_parents[member] != member) member = m_parents[member] = m_parents[m_parents[member]];
    return member;
  }

  void join(int a, int b) {
    const auto [lower, higher] = std::minmax({leaderOf(a), leaderOf(b)});
    m_parents[higher] = lower;
  }

 private:
  std::vector<int> m_parents;
};

}  // namespace fusescope
