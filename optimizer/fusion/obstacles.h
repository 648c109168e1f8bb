#pragma once

#include <string>

#include "optimizer/plan.h"
#include "optimizer/recipe.h"

namespace fusescope {

struct Rewritten;

/// Where a rewrite that is switched off would have merged the two ends of an edge, makes that the edge's obstacle.
void blameIdleRewrites(const Rewritten& rewritten, std::vector<Cluster>& clusters);

/// Why one of a cluster's inputs comes through memory. There is always a reason.
Obstacle obstacleAt(const Plan& plan, int cluster, int input);

/// What the remedy does, as the label of a button: "Switch on 'epilogues'". Empty if there is none.
std::string remedyText(const Obstacle& obstacle);

/// The Recipe with the remedy applied.
[[nodiscard]] Recipe withRemedy(Recipe recipe, const Model& original, const Obstacle& obstacle);

}  // namespace fusescope
