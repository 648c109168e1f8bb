#include "profiler/accuracy/range_finder.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

namespace fusescope {
namespace {

/// The half-open stretch of a histogram's bins that is not clipped.
struct KeptBins {
  std::size_t begin = 0;
  std::size_t end = 0;
};

/// A histogram's counts, and how many codes are to cover the bins that are kept.
struct Clipping {
  std::span<const std::int64_t> counts;
  std::size_t zero = 0;  ///< the bin that starts at 0
  std::size_t codes = 0;

  [[nodiscard]] double sum(std::size_t begin, std::size_t end) const {
    const std::span part = counts.subspan(begin, end - begin);
    return static_cast<double>(std::reduce(part.begin(), part.end()));
  }
  /// Keeps this many bins on each side of 0, where there are so many.
  [[nodiscard]] KeptBins reaching(std::size_t below, std::size_t above) const {
    return {zero - std::min(below, zero), std::min(zero + std::max<std::size_t>(above, 1), counts.size())};
  }
};

/// Of the reaches from `most` down to a sixteenth of it, the one that costs least; of equal ones, the widest.
std::size_t cheapestReach(std::size_t most, const auto& costOf) {
  constexpr std::size_t candidates = 128;
  std::size_t best = most;
  double least = std::numeric_limits<double>::infinity();
  for (std::size_t step = candidates; step >= candidates / 16; --step) {
    const std::size_t reach = most * step / candidates;
    const double cost = costOf(reach);
    if (cost >= least) continue;
    least = cost;
    best = reach;
  }
  return best;
}

/// In bins squared: rounding spreads evenly over a step, and a clipped value is off by its distance from the end.
double squaredErrorOf(const Clipping& clipping, KeptBins kept) {
  const double step = static_cast<double>(kept.end - kept.begin) / static_cast<double>(clipping.codes - 1);
  double error = 0;
  for (std::size_t bin = 0; bin < clipping.counts.size(); ++bin) {
    const double middle = static_cast<double>(bin) + 0.5;
    const double beyond = std::max(static_cast<double>(kept.begin) - middle, middle - static_cast<double>(kept.end));
    error += static_cast<double>(clipping.counts[bin]) * (beyond > 0 ? beyond * beyond : step * step / 12);
  }
  return error;
}

/// The two ends hardly depend on each other, so two rounds settle them.
KeptBins leastSquaredError(const Clipping& clipping) {
  std::size_t below = clipping.zero;
  std::size_t above = 0;
  for (int round = 0; round < 2; ++round) {
    above = cheapestReach(clipping.counts.size() - clipping.zero,
                          [&](std::size_t reach) { return squaredErrorOf(clipping, clipping.reaching(below, reach)); });
    below = cheapestReach(clipping.zero,
                          [&](std::size_t reach) { return squaredErrorOf(clipping, clipping.reaching(reach, above)); });
  }
  return clipping.reaching(below, above);
}

/// Kullback and Leibler's, from the clipped values to what the codes keep of those inside: each code's count, spread
/// evenly over its bins that have any.
double divergenceOf(const Clipping& clipping, KeptBins kept) {
  constexpr double nearlyNothing = 1e-4;
  const std::size_t bins = kept.end - kept.begin;
  std::vector<double> clipped(clipping.counts.begin() + static_cast<std::ptrdiff_t>(kept.begin),
                              clipping.counts.begin() + static_cast<std::ptrdiff_t>(kept.end));
  clipped.front() += clipping.sum(0, kept.begin);
  clipped.back() += clipping.sum(kept.end, clipping.counts.size());

  double divergence = 0;
  for (std::size_t code = 0; code < clipping.codes; ++code) {
    const std::size_t begin = bins * code / clipping.codes;
    const std::size_t end = bins * (code + 1) / clipping.codes;
    const std::span own = std::span(clipped).subspan(begin, end - begin);
    const auto used = static_cast<double>(std::ranges::count_if(own, [](double count) { return count > 0; }));
    const double even =
        std::max(clipping.sum(kept.begin + begin, kept.begin + end), nearlyNothing) / std::max(used, 1.0);
    for (const double count : own) divergence += count > 0 ? count * std::log(count / even) : 0;
  }
  return divergence;
}

KeptBins leastDivergence(const Clipping& clipping) {
  const std::size_t reach =
      cheapestReach(std::max(clipping.zero, clipping.counts.size() - clipping.zero),
                    [&](std::size_t each) { return divergenceOf(clipping, clipping.reaching(each, each)); });
  return clipping.reaching(reach, reach);
}

/// Clips the largest magnitudes, on whichever side they are.
KeptBins coveringPercent(const Clipping& clipping, double percent) {
  const std::size_t bins = clipping.counts.size();
  double spare = clipping.sum(0, bins) * (100 - percent) / 100;
  KeptBins kept{0, bins};
  while (kept.end - kept.begin > 1) {
    const bool isLower = clipping.zero - kept.begin >= kept.end - clipping.zero;
    spare -= static_cast<double>(clipping.counts[isLower ? kept.begin : kept.end - 1]);
    if (spare < 0) break;
    isLower ? ++kept.begin : --kept.end;
  }
  return kept;
}

}  // namespace

void RangeFinder::add(std::vector<double> values) {
  std::erase(values, 0.0);
  m_hasNegatives = m_hasNegatives || std::ranges::any_of(values, [](double value) { return value < 0; });
  if (m_isSymmetric) {
    for (double& value : values) value = std::abs(value);
  }
  m_histogram.add(values);
}

ValueRange RangeFinder::range(const Calibration& calibration) const {
  Clipping clipping{.counts = m_histogram.counts(), .codes = m_isSymmetric ? 128U : 256U};
  while (m_histogram.edge(clipping.zero) < 0) ++clipping.zero;

  KeptBins kept{0, clipping.counts.size()};
  if (calibration.method == "mse") kept = leastSquaredError(clipping);
  if (calibration.method == "entropy") kept = leastDivergence(clipping);
  if (calibration.method == "percentile") kept = coveringPercent(clipping, calibration.percentile);

  const auto least = static_cast<float>(std::max(m_histogram.edge(kept.begin), m_histogram.least()));
  const auto most = static_cast<float>(std::min(m_histogram.edge(kept.end), m_histogram.most()));
  return {m_isSymmetric && m_hasNegatives ? -most : least, most};
}

}  // namespace fusescope
