#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "model/tensor_file.h"

// NumPy's files as bytes, for formats that embed them. Errors name only the cause.

namespace fusescope {

/// What writeNpy() writes.
std::string bytesOfNpy(const Tensor& tensor);
/// As readNpz().
std::vector<NamedTensor> npzFromBytes(std::string_view bytes);

}  // namespace fusescope
