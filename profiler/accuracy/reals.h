#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "model/tensor.h"

namespace fusescope {

/// A tensor of any type, in the form in which it is compared. A container's items are laid end to end.
struct Reals {
  Extents extents;
  std::vector<double> values;
  bool areFloats = false;
  std::string rest;  ///< what is not a number, and has to be equal: strings, and the shapes of a container's items

  explicit Reals(const Tensor& tensor);

  /// Whether the values pair up one by one.
  [[nodiscard]] bool isLike(const Reals& other) const { return extents == other.extents && rest == other.rest; }
  /// The extent of the last axis that is longer than 1.
  [[nodiscard]] std::int64_t rowLength() const;
};

/// The least and the most of the finite values; the first is the larger if there is none.
std::pair<double, double> finiteRangeOf(std::span<const double> values);

/// The largest finite number of the type; infinite if it is no float.
double largestNumberOf(ElementType type);

}  // namespace fusescope
