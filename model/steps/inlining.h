#pragma once

#include "model/graph.h"

namespace fusescope {

/// An inferred graph with the bodies of its function calls, its expansions and each If whose condition is known put in
/// their nodes' places, at every depth. The bodies that remain are given the constants that they capture.
GraphPtr inlineCalls(const GraphPtr& graph);

}  // namespace fusescope
