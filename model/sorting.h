#pragma once

#include "model/graph.h"

namespace fusescope {

/// Puts producers before their consumers, and links the graph. Nodes that are in order stay as they are.
/// Of each cycle, one edge is left pointing backwards.
void sortNodes(Graph& graph);

}  // namespace fusescope
