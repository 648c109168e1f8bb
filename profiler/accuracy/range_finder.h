#pragma once

#include <vector>

#include "optimizer/recipe.h"
#include "profiler/accuracy/histogram.h"

namespace fusescope {

/// Chooses the range that a tensor's 8-bit codes cover, from a histogram of its values. A range always holds 0.
class RangeFinder {
 public:
  /// Symmetric codes reach equally far on both sides of 0, whatever the values do.
  explicit RangeFinder(bool isSymmetric) : m_isSymmetric(isSymmetric) { m_histogram.cover(0, 0); }

  /// Zeros are left out, as every range gives them exactly, and so is what is not finite.
  void add(std::vector<double> values);
  [[nodiscard]] ValueRange range(const Calibration& calibration) const;

 private:
  static constexpr std::size_t mostBins = 8192;

  bool m_isSymmetric;
  bool m_hasNegatives = false;
  Histogram m_histogram{mostBins};  ///< of the magnitudes, if the codes are symmetric
};

}  // namespace fusescope
