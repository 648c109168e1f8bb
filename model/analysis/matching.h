#pragma once

#include <vector>

#include "model/graph.h"

namespace fusescope {

/// For each node of `a`, its counterpart in `b`, or `none`. Takes time in proportion to the graphs' size.
std::vector<NodeId> matchNodes(const Graph& a, const Graph& b);

}  // namespace fusescope
