#pragma once

#include "optimizer/plan.h"

namespace fusescope {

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
