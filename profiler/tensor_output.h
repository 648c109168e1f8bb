#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "model/tensor_file.h"

// Tensors for people to look at and to keep.

namespace fusescope {

/// The plain tensors in a sequence, optional or map, named "x[0]", "x[1]" or "x keys"; or else the tensor itself.
std::vector<NamedTensor> plainTensorsOf(const NamedTensor& named);

/// An integer in full, a float to six digits, and a bool as a word. The tensor is numeric.
std::string elementText(const Tensor& tensor, std::int64_t index);
/// The index on each axis of the element at this place: "[0, 2, 17]".
std::string indexText(const Extents& extents, std::int64_t place);
/// The first elements, of any type: "0.5, 1.25, …".
std::string leadingElements(const Tensor& tensor, std::int64_t count);

/// Writes .npy, .pb, raw .bin or .png, as the file's extension says. `format` is the option `input-format`.
void saveTensor(const NamedTensor& named, const std::filesystem::path& file, std::string_view format = "auto");

}  // namespace fusescope
