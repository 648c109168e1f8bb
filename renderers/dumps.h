#pragma once

#include "model/graph.h"
#include "optimizer/plan.h"
#include "optimizer/recipe.h"

// Writes the views that a Recipe's option `dump` asks for into its debug folder, with every block open.

namespace fusescope {

/// original.svg and optimized.svg
void dumpModelViews(const Model& original, const Recipe& recipe);

/// dfp.svg, dfp-details.svg (with the clusters open too), schedule.txt, memory.txt and memory.svg
void dumpPlanViews(const Plan& plan, const Model& original, const Recipe& recipe);

}  // namespace fusescope
