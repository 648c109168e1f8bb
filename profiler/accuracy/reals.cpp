#include "profiler/accuracy/reals.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "model/numeric.h"
#include "model/system/files.h"

namespace fusescope {
namespace {

/// A comparison reads tens of millions of elements, so the usual types have quick ways.
std::vector<double> doublesOf(const Tensor& tensor) {
  if (tensor.type() == ElementType::Float32) return {tensor.as<float>().begin(), tensor.as<float>().end()};
  if (tensor.type() != ElementType::Float16) return tensor.toDoubles();

  static const std::vector<float> halves = [] {
    std::vector<float> all;
    for (int code = 0; code <= UINT16_MAX; ++code) {
      const auto bits = static_cast<std::uint16_t>(code);
      all.push_back(static_cast<float>(realAt(ElementType::Float16, std::as_bytes(std::span(&bits, 1)).data(), 0)));
    }
    return all;
  }();
  std::vector<double> values(tensor.size());
  std::ranges::transform(tensor.as<std::uint16_t>(), values.begin(), [](std::uint16_t bits) { return halves[bits]; });
  return values;
}

}  // namespace

Reals::Reals(const Tensor& tensor) : extents(tensor.extents()), areFloats(isAnyFloat(tensor.type())) {
  if (tensor.container()) {
    for (const Tensor& item : tensor.items()) {
      const Reals part(item);
      values.append_range(part.values);
      rest += toString(part.extents) + part.rest;
    }
    extents = {std::ssize(values)};
  } else if (isNumeric(tensor.type())) {
    values = doublesOf(tensor);
  } else {
    rest = toString(std::exchange(extents, {0})) + std::string(asText(tensor.bytes()));
  }
}

std::int64_t Reals::rowLength() const {
  const auto last = std::ranges::find_last_if(extents, [](std::int64_t extent) { return extent > 1; });
  return last.empty() ? 1 : last.front();
}

std::pair<double, double> finiteRangeOf(std::span<const double> values) {
  double least = std::numeric_limits<double>::infinity();
  double most = -least;
  for (const double value : values) {
    if (!std::isfinite(value)) continue;
    least = std::min(least, value);
    most = std::max(most, value);
  }
  return {least, most};
}

double largestNumberOf(ElementType type) {
  switch (type) {
    case ElementType::Float16: return 0x1.ffcp15;
    case ElementType::BFloat16: return 0x1.fep127;
    case ElementType::Float32: return std::numeric_limits<float>::max();
    case ElementType::Float64: return std::numeric_limits<double>::max();
    default: return std::numeric_limits<double>::infinity();
  }
}

}  // namespace fusescope
