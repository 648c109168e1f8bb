#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "profiler/dimensions.h"

namespace fusescope {

/// By the names of OpenDimensions.
using Sizes = std::map<std::string, std::int64_t>;

/// Sizes for the dimensions that the user left to us.
class UsualSizes {
 public:
  UsualSizes(const Model& model, const Shaping& shaping);

  [[nodiscard]] const std::vector<OpenDimension>& dimensions() const { return m_dimensions; }
  /// One that its readers require, or else one that suits its name and place; inside its range.
  [[nodiscard]] std::int64_t sizeOf(const OpenDimension& dimension) const;
  /// For a dimension that follows from others, if `sizes` has those.
  [[nodiscard]] std::optional<std::int64_t> derivedSize(const OpenDimension& dimension, const Sizes& sizes) const;
  [[nodiscard]] bool isDerived(const OpenDimension& dimension) const {
    return derivedSize(dimension, m_ones).has_value();
  }

  /// How many tokens a decoder has seen before this run, and how many it is given now.
  [[nodiscard]] std::int64_t pastLength(const InputShapes& shapes) const;
  [[nodiscard]] std::optional<std::int64_t> tokenCount(const InputShapes& shapes) const;

 private:
  [[nodiscard]] std::int64_t sizeByHabit(const OpenDimension& dimension) const;
  [[nodiscard]] bool isTotalLength(const OpenDimension& dimension) const;

  const Graph& m_graph;
  std::string m_format;
  std::vector<OpenDimension> m_dimensions;
  std::map<std::string, const Value*> m_inputs;
  Sizes m_ones;
  Sizes m_limits;  ///< from tables of positions
  std::optional<OpenDimension> m_past;
  const Value* m_tokens = nullptr;  ///< the input whose axis 1 is the sequence
};

/// The name of the OpenDimension at an axis that has no number.
std::string dimensionName(const Value& input, std::size_t axis);

}  // namespace fusescope
