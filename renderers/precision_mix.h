#pragma once

#include <array>
#include <optional>
#include <span>
#include <vector>

#include "optimizer/precision/casts.h"
#include "renderers/diagram.h"

namespace fusescope {

constexpr int precisionCount = static_cast<int>(Precision::Int8) + 1;

/// How many of an item's nodes compute in each precision.
struct PrecisionMix {
  std::array<int, precisionCount> nodes{};

  [[nodiscard]] int total() const;
  /// The most frequent, the narrower of equals. Absent if no node computes floats.
  [[nodiscard]] std::optional<Precision> chief() const;
  /// "fp16", "int4 w" or "mixed"; empty likewise.
  [[nodiscard]] QString badge() const;
  /// "fp16", or "12 in fp16, 2 in fp32"
  [[nodiscard]] QString text() const;
};

/// For each item, with its descendants. Without any decision, a node counts by the type of its result.
std::vector<PrecisionMix> precisionMixesOf(const Diagram& diagram, std::span<const PrecisionDecision> decisions);

}  // namespace fusescope
