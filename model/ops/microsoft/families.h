#pragma once

#include <string_view>

#include "model/ops/operator.h"

// The operators that ONNX Runtime's optimizers and quantizers write, one family to a file.

namespace fusescope::ops {

constexpr std::string_view microsoftDomain = "com.microsoft";

namespace microsoft {

Operators blockQuantizedOperators();
Operators decoderOperators();
Operators encoderOperators();
Operators fusedOperators();
Operators layerNormOperators();
Operators qLinearOperators();

}  // namespace microsoft
}  // namespace fusescope::ops
