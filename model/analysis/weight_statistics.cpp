#include "model/analysis/weight_statistics.h"

#include <algorithm>
#include <cmath>

#include "model/error.h"
#include "model/numeric.h"

namespace fusescope {
namespace {

template <class Visit>
void forEachElement(const Tensor& tensor, const std::stop_token& stop, Visit visit) {
  constexpr std::int64_t betweenChecks = 1 << 20;
  const std::byte* elements = tensor.bytes().data();
  const std::int64_t size = tensor.size();
  for (std::int64_t i = 0; i < size; ++i) {
    if (i % betweenChecks == 0) throwIfCancelled(stop);
    visit(realAt(tensor.type(), elements, i));
  }
}

}  // namespace

WeightStatistics statisticsOf(const Tensor& tensor, int bins, const std::stop_token& stop) {
  if (!isNumeric(tensor.type()))
    throw badInput("there are no statistics for elements of type {}", nameOf(tensor.type()));
  WeightStatistics s{.count = tensor.size(), .histogram = std::vector<std::int64_t>(std::max(bins, 1))};
  double finite = 0;
  double sum = 0;
  forEachElement(tensor, stop, [&](double x) {
    if (!std::isfinite(x)) {
      ++(std::isnan(x) ? s.nans : s.infinities);
      return;
    }
    s.zeros += x == 0 ? 1 : 0;
    s.min = finite == 0 ? x : std::min(s.min, x);
    s.max = finite == 0 ? x : std::max(s.max, x);
    sum += x;
    ++finite;
  });
  if (finite == 0) return s;

  s.mean = sum / finite;
  const std::int64_t lastBin = std::ssize(s.histogram) - 1;
  const double binsPerUnit = s.max > s.min ? static_cast<double>(lastBin + 1) / (s.max - s.min) : 0;
  double squares = 0;
  forEachElement(tensor, stop, [&](double x) {
    if (!std::isfinite(x)) return;
    squares += (x - s.mean) * (x - s.mean);
    ++s.histogram[std::min(truncated((x - s.min) * binsPerUnit), lastBin)];
  });
  s.standardDeviation = std::sqrt(squares / finite);
  return s;
}

}  // namespace fusescope
