#pragma once

#include <vector>

#include "model/graph.h"

namespace fusescope::rewriting {

/// Drops the values that do not stay, renumbers the others and links the graph. Returns each value's new id, or `none`.
std::vector<ValueId> keepValues(Graph& graph, const std::vector<bool>& stays);

void renumber(std::vector<ValueId>& ids, const std::vector<ValueId>& newIds);

}  // namespace fusescope::rewriting
