#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "model/tensor.h"

// Weights as small integers and their scales. All is computed when it is first read.

namespace fusescope::retyping {

struct WeightFormat {
  int channelAxis = 0;  ///< each index along it has its own scale
  int depthAxis = 1;    ///< along which a product sums
  /// With a size, each block of so many along the depth has its own scale, and the codes are int4.
  int blockSize = 0;
  int largestCode = 127;
  /// Rounds a few of a channel's weights the other way, so that their errors cancel when they multiply `means`.
  bool isBalanced = true;
  std::vector<float> means;  ///< of the input's channels, on any scale; if empty, all are taken to be alike
};

/// A bias that is to become int32 on the scale of a product's sums.
struct BiasToFit {
  Tensor bias;
  float inputScale = 1;
};

struct QuantizedWeights {
  Tensor codes;
  Tensor scales;  ///< of float32: a list for channels, and of the weights' rank for blocks
  Tensor biasCodes;
  Tensor biasScales;
};

/// Symmetric: a code of 0 is 0.
QuantizedWeights quantizeWeights(const Tensor& weights, const WeightFormat& format,
                                 const std::optional<BiasToFit>& bias = {});

Tensor transposedMatrix(const Tensor& matrix);

}  // namespace fusescope::retyping
