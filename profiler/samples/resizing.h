#pragma once

#include <cstdint>
#include <string>

#include "profiler/bitmap.h"

namespace fusescope {

/// The picture at this size. `how` is "stretch", "crop" or "pad".
Bitmap fitted(const Bitmap& bitmap, std::int64_t width, std::int64_t height, const std::string& how);

}  // namespace fusescope
