#include "optimizer/plan.h"

#include <array>

#include "model/inference.h"
#include "model/lowering.h"
#include "optimizer/clusters.h"
#include "optimizer/dfp/passes.h"
#include "optimizer/memory/passes.h"
#include "optimizer/rewrite/rewrite.h"

namespace fusescope {
namespace {

constexpr std::array planningPasses{
    dfp::chooseLibraryCalls,  // first: what a library computes needs none of its own stages
    dfp::simplifyStages,
    dfp::formContractions,  // before loop nests, as an epilogue is the cheapest place for element-wise work
    dfp::chooseOrders,
    dfp::formLoopNests,
    memory::placeConcatenations,
    memory::placeRemainingStages,
    dfp::prepareLibraryCalls,  // these two need strides, and may add copies
    dfp::prepareContractions,
    dfp::vectorizeLoops,
    orderKernels,
    memory::planArena,  // last: fusion removes buffers and changes lifetimes
};

}  // namespace

PlanPtr makePlan(const Model& original, const Recipe& recipe, const Target& target, const std::stop_token& stop) {
  Rewritten rewritten = rewrite(original, recipe, stop);
  Plan plan{.model = specialize(rewritten.model, recipe.inputShapes),
            .target = target,
            .decisions = std::move(rewritten.decisions)};
  requireRunnable(plan.model);

  Draft draft(*plan.model.graph, recipe, target, lower(plan.model));
  for (const auto pass : planningPasses) {
    throwIfCancelled(stop);
    pass(draft);
  }

  plan.clusters = describeClusters(draft, plan.model.opset());
  plan.decisions.append_range(draft.decisions);
  plan.activationBytes = draft.schedule.arenaBytes + (draft.schedule.scratchBytes * target.threads);
  plan.weightBytes = weightBytesOf(draft.schedule, draft.schedule.kernels);
  plan.schedule = std::make_shared<const Schedule>(std::move(draft.schedule));
  return std::make_shared<const Plan>(std::move(plan));
}

}  // namespace fusescope
