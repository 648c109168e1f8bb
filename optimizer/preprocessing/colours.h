#pragma once

#include <cstdint>
#include <optional>

#include "optimizer/preprocessing/steps.h"

namespace fusescope {

/// What makes a model's channels of the image's. Absent where they are the image's own, in some order.
std::optional<Preprocessing::Matrix> colourMatrixOf(const Preprocessing& steps, std::int64_t channels);

/// The opposite of the steps' matrix, in BT.601: what makes Y, U and V of red, green and blue.
Preprocessing::Matrix matrixToYuv(const Preprocessing& steps);

}  // namespace fusescope
