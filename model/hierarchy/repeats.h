#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace fusescope {

/// The places from `begin` up to `end` in a sequence.
struct Stretch {
  int begin = 0;
  int end = 0;

  [[nodiscard]] int size() const { return end - begin; }
};

/// Each copy of the patterns, three or more tokens long, that come twice or more in a row; in order.
/// `widths[i]` is the number of values that are alive just before place i. Copies begin where that is least.
std::vector<Stretch> findRepeats(std::span<const std::uint64_t> tokens, std::span<const int> widths);

/// Covers the sequence with stretches of up to `longest` places, cut where `widths` is least.
std::vector<Stretch> cutAtNarrowPoints(std::span<const int> widths, int longest);

}  // namespace fusescope
