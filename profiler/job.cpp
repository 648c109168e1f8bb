#include "profiler/job.h"

#include "optimizer/node_choices.h"
#include "optimizer/rewrite/rewrite.h"
#include "profiler/inputs.h"
#include "profiler/remote/hosts.h"
#include "profiler/tuning/knowledge.h"

namespace fusescope {

Job makeJob(std::filesystem::path file, const Model& model, Recipe recipe, std::vector<Tensor> sample,
            const std::stop_token& stop) {
  recipe.inputShapes = resolveShapes(applyEdits(model, recipe.edits), recipe.inputShapes, sample, recipe.shaping);
  recipe = withNodesLocated(std::move(recipe), model);
  // These have had their effect, and a job that differs only in them is the same job.
  recipe.shaping = {};
  recipe.images = {};
  const Target target = targetOf(recipe, stop);
  if (std::exchange(recipe.tuning.usesKnowledge, false)) {
    Recipe informed = recipe;
    informed.tuning.choices.merge(KnowledgeBase().choicesFor(KnowledgeBase::deviceOf(recipe.running, target.threads)));
    // Most of it is about other models.
    recipe.tuning.choices.merge(choicesInForce(sitesOf(*makePlan(model, informed, target, stop))));
  }
  PlanPtr plan = makePlan(model, recipe, target, stop);
  return {std::move(file), std::move(recipe), std::move(plan), std::move(sample)};
}

}  // namespace fusescope
