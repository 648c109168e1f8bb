#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <vector>

#include "profiler/inputs.h"

namespace fusescope {

/// What the nodes that read an input need of its elements.
struct InputUse {
  std::optional<std::int64_t> rows;  ///< of the smallest table that it indexes
  std::vector<double> elements;      ///< ones that are known to do, to be repeated
  bool isPositive = false;           ///< a divisor, or under a root
  bool isConverted = false;          ///< a Cast reads it, so a string has to spell a number
};

/// Follows the input through whatever only moves or converts it, and into bodies.
InputUse useOf(const Graph& graph, ValueId input, const InputShapes& shapes);

}  // namespace fusescope
