#pragma once

#include <array>
#include <optional>
#include <span>
#include <vector>

#include "optimizer/plan.h"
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

/// Whether all that the node does is to change a type: a Cast, or a quantization or its inverse.
bool isConversion(const Node& node);
/// Whether it does so to floats in every run, as at the border between two precisions.
bool isCastOfActivations(const Graph& graph, const Node& node);

/// Those in a cluster.
struct Casts {
  int count = 0;
  std::int64_t bytes = 0;  ///< of their results
  bool areAlone = false;   ///< the cluster does nothing else, so its time is their cost
};
Casts castsIn(const Plan& plan, const Cluster& cluster);

}  // namespace fusescope
