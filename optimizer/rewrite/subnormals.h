#pragma once

#include <algorithm>
#include <cmath>
#include <string_view>

#include "model/tensor.h"

namespace fusescope::rewriting {

/// Those that sum products with their weights, so that a weight under 1.2e-38 may as well be 0.
constexpr std::string_view weightedSums = "Conv ConvTranspose MatMul Gemm LSTM GRU RNN";

inline bool isSubnormal(float value) { return std::fpclassify(value) == FP_SUBNORMAL; }

/// Reads the whole tensor, if it is of float32.
inline std::int64_t subnormalsIn(const Tensor& tensor) {
  return tensor.type() == ElementType::Float32 ? std::ranges::count_if(tensor.as<float>(), isSubnormal) : 0;
}

}  // namespace fusescope::rewriting
