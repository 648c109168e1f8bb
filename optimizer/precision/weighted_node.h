#pragma once

#include <optional>

#include "optimizer/precision/graph_copy.h"

namespace fusescope::retyping {

/// One constant input of a convolution, a product or a recurrence.
struct NodeWeights {
  std::size_t slot = 1;
  ValueId source = none;      ///< the old constant
  bool isTransposed = false;  ///< the node reads it through a Transpose, as where a last layer is tied to a table
  Extents extents;            ///< as the node reads it
  int channelAxis = 0;        ///< along which the node's results lie
  int depthAxis = 1;          ///< along which it sums
};

/// Empty for a node that has none to quantize.
std::vector<NodeWeights> weightsOf(const GraphCopy& graph, const Node& node);

/// Whether the node sums products of its first input and its weights and adds a bias, and does no more.
bool isPlainProduct(const Node& node);

/// Whether it gathers the rows of a large constant matrix.
bool looksUpTable(const GraphCopy& graph, const Node& node);

}  // namespace fusescope::retyping
