#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace fusescope::format {

/// What a file that is not an ONNX model seems to be, to follow its name: "is a PyTorch checkpoint, not ...".
std::string describeForeignFile(std::string_view bytes);

/// Likewise for a folder, naming the models in it.
std::string describeFolder(const std::filesystem::path& folder);

}  // namespace fusescope::format
