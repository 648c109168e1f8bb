#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>

// Questions about a model's file as other tools will find it.

namespace fusescope::format {

/// What ONNX's full checker, which infers shapes strictly, has against a binary file. Absent if the file passes.
std::optional<std::string> checkerObjection(const std::filesystem::path& file);

/// With the files beside it that hold its main graph's weights. 0 for a pipe or a device.
std::int64_t bytesOnDisk(const std::filesystem::path& file);

}  // namespace fusescope::format
