#pragma once

#include <filesystem>
#include <vector>

#include "model/tensor_file.h"

namespace fusescope {

/// The tensors of each iteration in a file from `polygraphy run --save-inputs`.
std::vector<std::vector<NamedTensor>> readPolygraphyInputs(const std::filesystem::path& file);

}  // namespace fusescope
