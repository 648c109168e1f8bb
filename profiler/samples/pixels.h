#pragma once

#include <cstdint>

#include "model/tensor.h"
#include "optimizer/preprocessing/steps.h"
#include "profiler/bitmap.h"

namespace fusescope {

/// The picture in the format that these steps start from, as a camera would give it: `batch` times over.
Tensor pixelsOf(const Bitmap& picture, const Preprocessing& steps, std::int64_t batch = 1);

}  // namespace fusescope
