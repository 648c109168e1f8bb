#pragma once

#include "optimizer/precision/treatments.h"

namespace fusescope::retyping {

/// Writes a node whose treatment is one of integers, and returns its results, which are floats. `readsTreated` says
/// whether what it reads comes from nodes that had their treatments, or from exact ones.
GraphCopy::Ids putQuantized(GraphCopy& graph, const Policy& policy, const Treatments& treatments, NodeId id,
                            bool readsTreated);

}  // namespace fusescope::retyping
