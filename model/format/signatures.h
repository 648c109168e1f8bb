#pragma once

#include <string>
#include <string_view>

namespace fusescope::format {

/// What a file that is not an ONNX model seems to be, to follow its name: "is a PyTorch checkpoint, not ...".
std::string describeForeignFile(std::string_view bytes);

}  // namespace fusescope::format
