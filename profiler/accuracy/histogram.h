#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
#include <span>
#include <vector>

namespace fusescope {

/// Counts values whose range is not known ahead, in one pass. A bin's width is a power of two and its edges are
/// multiples of that, so when the range grows, bins merge exactly. Two that cover the same range have the same bins.
class Histogram {
 public:
  explicit Histogram(std::size_t mostBins) : m_mostBins(mostBins) {}

  /// Makes room for values from `least` to `most`.
  void cover(double least, double most);
  /// Leaves out what is not finite.
  void add(std::span<const double> values);

  /// From the bin of least() to that of most(): as a rule, over half of `mostBins`. Empty if nothing is covered.
  [[nodiscard]] const std::vector<std::int64_t>& counts() const { return m_counts; }
  /// Where a bin starts.
  [[nodiscard]] double edge(std::size_t bin) const { return (m_first + static_cast<double>(bin)) * m_width; }
  [[nodiscard]] double least() const { return m_least; }
  [[nodiscard]] double most() const { return m_most; }

 private:
  std::size_t m_mostBins;
  std::vector<std::int64_t> m_counts;
  double m_width = 0x1p-150;  ///< under the least float32
  double m_first = 0;         ///< in widths from 0
  double m_least = std::numeric_limits<double>::infinity();
  double m_most = -std::numeric_limits<double>::infinity();
};

}  // namespace fusescope
