#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "optimizer/recipe.h"

namespace fusescope::memory {

constexpr std::string_view recomputeMark = "recompute";
constexpr std::string_view swapMark = "swap";

/// How far a strategy goes. Each level does what those before it do.
enum class Reach : std::uint8_t {
  Never,
  Marked,    ///< at the nodes that the user or the model marks
  ToFit,     ///< as far as a budget needs
  Wherever,  ///< it lowers the peak; recomputing, as far as that is cheap
};

/// What the preset and the switches come to.
struct Strategies {
  bool reuses = true;
  bool worksInPlace = true;
  bool reorders = true;
  bool reordersExports = false;
  bool staysNearPlainRun = true;  ///< with no budget, where that is cheap
  bool overlaps = false;
  Reach splitSums = Reach::Never;
  Reach recompute = Reach::Never;
  Reach swap = Reach::Never;
  Reach streamWeights = Reach::Never;
  Reach patches = Reach::Never;
};

Strategies strategiesOf(const Recipe& recipe);

/// "auto", and then the others in the order of their numbers.
std::span<const std::string_view> presetNames();

}  // namespace fusescope::memory
