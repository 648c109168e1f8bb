#pragma once

#include <string>
#include <vector>

#include "profiler/inputs.h"

namespace fusescope::ui {

/// A size that a model leaves to each run.
struct OpenDimension {
  std::string name;                                       ///< "batch", or "pixels:0" for one without a name
  std::vector<std::pair<std::string, std::size_t>> axes;  ///< each input, and its axis, that has this size

  /// 0 if the shapes do not give it.
  [[nodiscard]] std::int64_t sizeIn(const InputShapes& shapes) const;
  void setSize(InputShapes& shapes, std::int64_t size) const;

  bool operator==(const OpenDimension&) const = default;
};

/// In the order in which the inputs have them.
std::vector<OpenDimension> openDimensionsOf(const Model& model);

}  // namespace fusescope::ui
