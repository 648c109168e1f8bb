#pragma once

#include <filesystem>
#include <string>

#include "profiler/inputs.h"

namespace fusescope {

/// What to say beside that command.
constexpr std::string_view tensorRtCommandIsUnverified =
    "To build it for TensorRT with each node's type kept (not verified there)";

/// A line for a POSIX shell that builds a strongly typed engine from an export. An open dimension has its size in
/// `usual` and, if `shaping` bounds it, that range.
std::string tensorRtCommand(const std::filesystem::path& file, const Model& exported, const InputShapes& usual,
                            const Shaping& shaping);

}  // namespace fusescope
