#include "profiler/accuracy/histogram.h"

#include <algorithm>
#include <cmath>

#include "profiler/accuracy/reals.h"

namespace fusescope {

void Histogram::cover(double least, double most) {
  if (least > most || (least >= m_least && most <= m_most)) return;
  m_least = std::min(m_least, least);
  m_most = std::max(m_most, most);

  const auto binsOf = [&](double width) { return std::floor(m_most / width) - std::floor(m_least / width) + 1; };
  const double finest = std::max(-m_least, m_most) * 0x1p-24;
  double width = m_width;
  while (width < finest || binsOf(width) > static_cast<double>(m_mostBins)) width *= 2;

  const double first = std::floor(m_least / width);
  std::vector<std::int64_t> counts(static_cast<std::size_t>(binsOf(width)));
  for (std::size_t bin = 0; bin < m_counts.size(); ++bin)
    counts[static_cast<std::size_t>(std::floor(edge(bin) / width) - first)] += m_counts[bin];
  m_counts = std::move(counts);
  m_width = width;
  m_first = first;
}

void Histogram::add(std::span<const double> values) {
  const auto [least, most] = finiteRangeOf(values);
  cover(least, most);
  const double binsPerUnit = 1 / m_width;
  const std::int64_t last = std::ssize(m_counts) - 1;
  for (const double value : values) {
    if (std::isfinite(value)) ++m_counts[std::min(static_cast<std::int64_t>((value * binsPerUnit) - m_first), last)];
  }
}

}  // namespace fusescope
