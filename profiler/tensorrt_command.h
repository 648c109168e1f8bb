#pragma once

#include <filesystem>
#include <span>
#include <string>

#include "profiler/inputs.h"

namespace fusescope {

/// What to say beside that command.
constexpr std::string_view tensorRtCommandIsUnverified =
    "To build it for TensorRT with each node's type kept (not verified there)";

/// A line for a POSIX shell that builds a strongly typed engine from an export. It is tuned for the first of the shapes
/// `seen`, and takes the range that `shaping` gives an open dimension, or else all that was seen.
std::string tensorRtCommand(const std::filesystem::path& file, const Model& exported, std::span<const InputShapes> seen,
                            const Shaping& shaping);

}  // namespace fusescope
