#pragma once

#include <cstdint>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "model/graph.h"

namespace fusescope {

/// How model B differs from model A. Nodes are those of the main graphs; a change in a body changes its owner.
struct ModelDiff {
  enum class Change : std::uint8_t { Same, Changed, Removed, Added };

  struct NodePair {
    Change change = Change::Same;
    NodeId a = none;                   ///< none if it was added
    NodeId b = none;                   ///< none if it was removed
    std::vector<std::string> details;  ///< of a changed node: "strides: [1, 1] → [2, 2]"
  };

  /// Weights that matched nodes read in the same place, and that differ.
  struct WeightPair {
    ValueId a = none;
    ValueId b = none;
    /// The largest abs(a - b); absent if the shapes differ or one cannot be read.
    std::optional<double> maxDifference;
    std::string detail;  ///< "differs by up to 0.0031", "float32[64] → float32[128]"
  };

  std::vector<NodePair> nodes;  ///< each node of either model once: A's in order, then those added
  std::vector<WeightPair> weights;
  std::vector<std::string> interface;  ///< how the inputs, outputs and opsets differ

  [[nodiscard]] std::int64_t count(Change change) const;
  [[nodiscard]] bool identical() const;
};

/// Matches nodes by name where that is telling, and otherwise by their place in the graph. Reads the weights.
ModelDiff diffModels(const Model& a, const Model& b, const std::stop_token& stop = {});

}  // namespace fusescope
