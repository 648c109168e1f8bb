#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "profiler/inputs.h"

namespace fusescope {

/// A size that a model leaves to each run.
struct OpenDimension {
  std::string name;                                       ///< "batch", or "pixels:0" for one without a name
  std::vector<std::pair<std::string, std::size_t>> axes;  ///< each input, and its axis, that has this size
  SizeRange range;

  /// 0 if the shapes do not give it.
  [[nodiscard]] std::int64_t sizeIn(const InputShapes& shapes) const;
  /// What a ShapeProfile can call it: its name, unless that would be misread.
  [[nodiscard]] std::string key() const;

  bool operator==(const OpenDimension&) const = default;
};

/// In the order in which the inputs have them.
std::vector<OpenDimension> openDimensionsOf(const Model& model, const Shaping& shaping = {});

/// Those that do not follow from the others, as `past + 1` does.
std::vector<OpenDimension> independentDimensionsOf(const Model& model, const Shaping& shaping = {});

/// The profile with each size under the name of its OpenDimension. Throws if the model has none for one of them.
ShapeProfile namedProfile(const Model& model, const Shaping& shaping, const ShapeProfile& profile);
/// "batch=1, sequence=32"
std::string labelOf(const ShapeProfile& sizes);

/// A letter for each axis, such as "NCHW" or "HWC", by the option `input-format`; empty if this is no image.
std::string imageAxesOf(const Shape& shape, std::string_view format);

}  // namespace fusescope
