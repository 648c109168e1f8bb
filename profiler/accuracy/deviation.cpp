#include "profiler/accuracy/deviation.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <ranges>

#include "model/numeric.h"

namespace fusescope {

Deviation deviationOf(const Tensor& got, const Tensor& want) {
  constexpr Deviation unbounded{std::numeric_limits<double>::infinity(), std::numeric_limits<double>::infinity()};
  if (got.type() != want.type() || got.extents() != want.extents()) return unbounded;
  if (got.container() != want.container()) return unbounded;
  if (want.container()) {  // each figure is that of the item where it is worst
    Deviation worst;
    for (const auto& [a, b] : std::views::zip(got.items(), want.items())) {
      const Deviation item = deviationOf(a, b);
      worst = {std::max(worst.absolute, item.absolute), std::max(worst.relative, item.relative)};
    }
    return worst;
  }
  if (!isNumeric(want.type())) return std::ranges::equal(got.bytes(), want.bytes()) ? Deviation{} : unbounded;

  const std::byte* gotElements = got.bytes().data();
  const std::byte* wantElements = want.bytes().data();
  double worst = 0;
  double largest = 0;
  for (std::int64_t i = 0, count = want.size(); i < count; ++i) {
    const double a = realAt(got.type(), gotElements, i);
    const double b = realAt(want.type(), wantElements, i);
    if (std::isfinite(a) && std::isfinite(b)) {
      worst = std::max(worst, std::abs(a - b));
      largest = std::max(largest, std::abs(b));
    } else if (a != b && !(std::isnan(a) && std::isnan(b))) {
      return unbounded;
    }
  }
  return {worst, worst / std::max(largest, double{std::numeric_limits<float>::min()})};
}

}  // namespace fusescope
