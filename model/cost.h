#pragma once

#include <cstdint>

#include "model/graph.h"

namespace fusescope {

/// What a node costs by count, not by measurement.
struct Cost {
  std::int64_t macs = 0;        ///< multiply-accumulates of convolutions, matrix products and recurrences
  std::int64_t parameters = 0;  ///< elements of the weights read
  std::int64_t weightBytes = 0;
  std::int64_t inputBytes = 0;  ///< weights apart
  std::int64_t outputBytes = 0;

  Cost& operator+=(const Cost& other);
};

/// An open dimension counts as 1.
Cost costOf(const Graph& graph, const Node& node, int opset);
/// The sum over all nodes, in which a shared weight counts once.
Cost costOf(const Model& model);

}  // namespace fusescope
