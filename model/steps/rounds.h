#pragma once

#include <vector>

#include "model/steps/steps.h"

namespace fusescope {

/// The nodes that a graph's outputs need, as steps with their kinds and nodes, in the order that they run.
/// `repeats` says that the graph is a loop's body, or is inside one.
std::vector<Step> groupIntoRounds(const GraphPtr& graph, bool repeats);

/// The inputs of a node whose elements decide the shapes of its results.
std::vector<ValueId> shapingInputsOf(const Node& node);

/// Whether a node reads only the shape of its input.
inline bool readsOnlyShape(const Node& node) { return node.is("Shape") || node.is("Size"); }

}  // namespace fusescope
