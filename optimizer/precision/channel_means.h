#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "model/tensor.h"

// Most of the error that rounded weights cause is the same in every run: their errors times the means of the channels
// that they multiply. Knowing those means roughly is enough to round so that it cancels. A Recipe holds a letter for
// each, in 26ths of the largest: `A` to `Z` upward, `a` to `z` downward, and `0`.

namespace fusescope {

class ChannelMeans {
 public:
  /// `axis` may count from the end. A sample with another number of channels than the first is left out.
  void add(std::span<const float> values, const Extents& extents, int axis);
  [[nodiscard]] std::string letters() const;

 private:
  std::vector<double> m_sums;
};

/// Throws if a letter is none of those.
std::vector<float> meansFromLetters(std::string_view letters);

}  // namespace fusescope
