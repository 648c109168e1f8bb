#pragma once

#include <cstdint>
#include <vector>

#include "model/tensor.h"

namespace fusescope {

/// How a tested tensor `a` differs from its reference `b`, over all samples. Where shapes differ, or only one of the
/// two has a NaN or an infinity, the errors are infinite, and the cosine and the SQNR are as bad as they can be.
struct Difference {
  double absolute = 0;      ///< max |a - b|
  double meanAbsolute = 0;  ///< mean |a - b|
  double relative = 0;      ///< max |a - b| / max |b|, in the worst sample
  double noise = 0;         ///< |a - b| / |b| in Euclidean norms: the steadiest figure to rank by
  double cosine = 1;
  double top1 = 1;             ///< the share of rows, along the last long axis, whose largest is at the same place
  double top5 = 1;             ///< the share of each row's five largest that are still among them
  std::int64_t notFinite = 0;  ///< elements that are NaN or infinite, and are not so in the reference
  bool shapesDiffer = false;

  /// The ratio of signal to noise in decibels; infinite if the two are equal.
  [[nodiscard]] double sqnr() const;
};

/// The finite values of both tensors, counted in the same bins of equal width.
struct Histograms {
  double least = 0;  ///< where the first bin starts
  double most = 0;   ///< where the last ends
  std::vector<std::int64_t> reference;
  std::vector<std::int64_t> tested;
};

}  // namespace fusescope
