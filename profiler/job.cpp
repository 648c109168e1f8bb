#include "profiler/job.h"

#include "optimizer/node_choices.h"
#include "optimizer/rewrite/rewrite.h"
#include "profiler/inputs.h"

namespace fusescope {

Job makeJob(std::filesystem::path file, const Model& model, Recipe recipe, std::vector<Tensor> sample,
            const std::stop_token& stop) {
  recipe.inputShapes = resolveShapes(applyEdits(model, recipe.edits), recipe.inputShapes, sample, recipe.shaping);
  recipe = withNodesLocated(std::move(recipe), model);
  // These have had their effect, and a job that differs only in them is the same job.
  recipe.shaping = {};
  recipe.images = {};
  PlanPtr plan = makePlan(model, recipe, Target::host(recipe.threads), stop);
  return {std::move(file), std::move(recipe), std::move(plan), std::move(sample)};
}

}  // namespace fusescope
