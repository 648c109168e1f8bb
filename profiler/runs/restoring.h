#pragma once

#include "profiler/runs/outline.h"
#include "profiler/runs/run.h"

namespace fusescope {

/// A run keeps the Recipe that it was measured with. This is that Recipe for the export at hand: if the run is of
/// another, its nodes are found by name, and `remarks` gets a line for each choice that is left over.
Recipe recipeForExport(const Run& run, const std::string& modelHash, const NodeOutline& outline,
                       std::vector<std::string>& remarks);

/// Adds the name to each choice that has only a path, which means nothing in another export.
Recipe withNodesNamed(Recipe recipe, const NodeOutline& outline);

}  // namespace fusescope
