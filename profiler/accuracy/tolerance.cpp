#include "profiler/accuracy/tolerance.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

#include "profiler/accuracy/tallies.h"
#include "profiler/quantile.h"

namespace fusescope {
namespace {

double statisticOf(std::vector<double>& values, std::string_view statistic) {
  if (statistic == "mean") return std::reduce(values.begin(), values.end()) / static_cast<double>(values.size());
  return quantileOf(values, statistic == "median" ? 0.5 : statistic == "quantile" ? 0.99 : 1);
}

}  // namespace

void ToleranceTally::add(const Reals& tested, const Reals& reference) {
  constexpr double unbounded = std::numeric_limits<double>::infinity();
  if (!tested.isLike(reference)) {
    note(unbounded, unbounded);
    return;
  }
  const bool isElementwise = m_statistic == "elemwise";
  std::vector<double> absolutes;
  std::vector<double> relatives;
  for (std::size_t i = 0; i < reference.values.size(); ++i) {
    const double b = reference.values[i];
    const double absolute = tested.values[i] == b ? 0 : std::abs(tested.values[i] - b);
    const double relative = absolute / (b == 0 ? std::numeric_limits<double>::epsilon() : std::abs(b));
    if (!std::isfinite(absolute)) {
      note(unbounded, unbounded);
    } else if (isElementwise) {
      note(absolute, relative);
    } else {
      absolutes.push_back(absolute);
      relatives.push_back(relative);
    }
  }
  if (!absolutes.empty()) note(statisticOf(absolutes, m_statistic), statisticOf(relatives, m_statistic));
}

void ToleranceTally::note(double absolute, double relative) {
  m_absolute = std::max(m_absolute, absolute);
  m_relative = std::max(m_relative, relative);
  m_factor = std::max(m_factor, std::min(shareOf(absolute, m_atol), shareOf(relative, m_rtol)));
}

}  // namespace fusescope
