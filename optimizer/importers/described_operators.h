#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "optimizer/recipe.h"

// A file that describes operators by their tensors' shapes can stand in the place of a model. See
// docs/tuning-options.md.

namespace fusescope {

/// Whether it is a file with a JSON array, which no model is.
bool describesOperators(const std::filesystem::path& file);

struct DescribedModel {
  std::filesystem::path file;  ///< an ONNX file in the cache, in which the operators stand side by side
  std::vector<OpenShape> open;
  std::vector<std::string> warnings;

  /// Bounds the inputs that the Recipe does not bound yet.
  void addRangesTo(Recipe& recipe) const;
};

/// The same description always gives the same bytes. Throws, naming the file and the operator.
DescribedModel writeDescribedModel(const std::filesystem::path& description);

}  // namespace fusescope
