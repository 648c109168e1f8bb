#pragma once

#include <filesystem>
#include <functional>

namespace fusescope::format {

/// Writes a model that refers to the file `data`, so that the model appears whole or not at all. If `withData`, it
/// first writes that file too.
using ModelWrite = std::function<void(const std::filesystem::path& data, bool withData)>;

/// Replaces a model and its file of weights. Two files cannot be replaced at once, so an older model is first replaced
/// by one that has its weights under a passing name. Wherever this fails or is killed, the model has its own weights.
void writeWithDataFile(const std::filesystem::path& data, const ModelWrite& write);

}  // namespace fusescope::format
