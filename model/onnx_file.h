#pragma once

#include <filesystem>
#include <string_view>

#include "model/graph.h"

namespace fusescope {

/// Reads a model, sorts its nodes and infers its types. Weights are mapped, and read only when they are used.
/// Throws if the file is not ONNX; anything else that is wrong goes into Model::problems.
Model readModel(const std::filesystem::path& file);

/// The files that hold its weights and can be read, relative to its folder.
std::vector<std::filesystem::path> weightFilesOf(const std::filesystem::path& model);

/// As readModel, from ONNX's text syntax.
Model parseModel(std::string_view text);

/// Writes atomically, also over the file that the model was read from. The same model always gives the same bytes.
/// Weights that would take the file past Protobuf's 2 GB go into `<file>.data`.
void writeModel(const Model& model, const std::filesystem::path& file);

}  // namespace fusescope
