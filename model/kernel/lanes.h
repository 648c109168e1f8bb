#pragma once

#include <cstdint>
#include <vector>

#include "model/kernel/expr.h"

namespace fusescope::kernel {

/// An expression's values at a batch of points: floats of any width as doubles, and all else as int64.
struct Lanes {
  ElementType type = ElementType::Unknown;
  std::vector<double> reals;
  std::vector<std::int64_t> integers;

  Lanes(ElementType elementType, std::size_t count)
      : type(elementType), reals(isFloat(type) ? count : 0), integers(isFloat(type) ? 0 : count) {}

  /// Rounds or wraps each value to the type.
  void narrow();
};

// What each operation of the IR means. None of these narrows its result.
void castLanes(const Lanes& a, Lanes& result);
void bitcastLanes(const Lanes& a, Lanes& result);
void unaryLanes(Op op, const Lanes& a, Lanes& result);
void binaryLanes(Op op, const Lanes& a, const Lanes& b, Lanes& result);
void selectLanes(const std::vector<std::int64_t>& condition, const Lanes& a, const Lanes& b, Lanes& result);

}  // namespace fusescope::kernel
