#pragma once

#include <filesystem>
#include <span>
#include <stop_token>
#include <string>
#include <vector>

#include "model/graph.h"
#include "optimizer/recipe.h"

namespace fusescope {

struct Sample {
  std::string name;                ///< of its file or folder; no two have the same
  std::vector<Tensor> inputs;      ///< one for each of the model's, in its order and of its type
  std::vector<std::string> notes;  ///< what was done or assumed to get them: "cat.png: 640×480 stretched to ..."
  bool followsShapes = false;      ///< it is a picture, and gets the sizes that the Recipe gives
};

/// Each source is a path, or `INPUT=PATH` for one input's file or folder of files. A path is a .npy, .pb, .bin, .png or
/// .jpg file with one tensor; an .npz file; a Polygraphy JSON file; a folder with a file for each input, named after it
/// or `input_N`; or a folder of samples. Where files go to inputs by name, the other inputs are generated.
///
/// There is at least one sample. Throws, naming the file and the input, if one does not suit the model, which is the
/// one that applyEdits() gives.
std::vector<Sample> readSamples(std::span<const std::string> sources, const Model& model, const Recipe& recipe,
                                const std::stop_token& stop = {});
std::vector<Sample> readSamples(const std::filesystem::path& path, const Model& model, const Recipe& recipe = {});

}  // namespace fusescope
