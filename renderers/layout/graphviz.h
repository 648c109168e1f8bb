#pragma once

#include "renderers/layout/rows.h"

namespace fusescope {

/// The x of each cell's middle. Graphviz's `dot` orders the rows for few crossings and straightens the edges.
/// The result is kept under `key` for later scenes. Safe to call from any thread.
std::vector<double> arrangeWithDot(const Layers& layers, const std::string& key);

}  // namespace fusescope
