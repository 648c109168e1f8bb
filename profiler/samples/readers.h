#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "model/graph.h"
#include "optimizer/recipe.h"
#include "profiler/samples/sample_files.h"

// Files that say less than a tensor needs, so that the input has to say the rest.

namespace fusescope {

struct InputReading {
  const Value& input;
  std::optional<Shape> shape;  ///< as the model and the Recipe state it
  const Recipe& recipe;
};

struct NotedTensor {
  Tensor tensor;
  std::string note;  ///< what was done or assumed to get it, if anything
};

/// A PNG or JPEG file, resized and normalized as the Recipe says. An open side takes the picture's own size.
NotedTensor readPicture(const std::filesystem::path& file, const InputReading& reading);

/// Bare little-endian elements of the input's type. One open dimension follows from their number.
NotedTensor readRaw(const std::filesystem::path& file, const InputReading& reading);
/// Likewise, but only some rows of a file whose sizes are known.
NotedTensor readRawRows(const std::filesystem::path& file, const Value& input, const RawRows& rows);

}  // namespace fusescope
