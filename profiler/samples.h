#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "model/graph.h"

namespace fusescope {

struct Sample {
  std::string name;            ///< of its file or folder
  std::vector<Tensor> inputs;  ///< one for each of the model's, in its order and of its type
};

/// Reads a folder of `input_N.pb`, a .pb, .npy or .npz file, a Polygraphy JSON file, or a folder of such samples.
/// There is at least one. Throws, naming the file and the input, if one does not suit the model, which is the one that
/// applyEdits() gives.
std::vector<Sample> readSamples(const std::filesystem::path& path, const Model& model);

}  // namespace fusescope
