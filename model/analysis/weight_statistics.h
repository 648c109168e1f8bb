#pragma once

#include <cstdint>
#include <stop_token>
#include <vector>

#include "model/tensor.h"

namespace fusescope {

/// The range, the moments and the histogram are of the finite elements, and are 0 if there are none.
struct WeightStatistics {
  std::int64_t count = 0;
  std::int64_t zeros = 0;
  std::int64_t nans = 0;
  std::int64_t infinities = 0;
  double min = 0;
  double max = 0;
  double mean = 0;
  double standardDeviation = 0;
  std::vector<std::int64_t> histogram;  ///< equal bins from `min` to `max`
};

/// Reads the whole tensor, twice, and copies none of it. Throws if it is not numeric or its file is missing.
WeightStatistics statisticsOf(const Tensor& tensor, int bins = 48, const std::stop_token& stop = {});

}  // namespace fusescope
