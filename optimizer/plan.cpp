#include "optimizer/plan.h"

#include <array>

#include "model/lowering.h"
#include "optimizer/arithmetic/choices.h"
#include "optimizer/arithmetic/passes.h"
#include "optimizer/clusters.h"
#include "optimizer/dfp/passes.h"
#include "optimizer/fusion/obstacles.h"
#include "optimizer/gpu/passes.h"
#include "optimizer/memory/budget.h"
#include "optimizer/memory/kernel_flow.h"
#include "optimizer/memory/mapping.h"
#include "optimizer/memory/marks.h"
#include "optimizer/memory/passes.h"
#include "optimizer/node_choices.h"
#include "optimizer/onnxruntime/traced_plan.h"
#include "optimizer/rewrite/rewrite.h"
#include "optimizer/ships_on.h"
#include "optimizer/sparsity/lowering.h"
#include "optimizer/stepped_plan.h"
#include "optimizer/training/phases.h"

namespace fusescope {
namespace {

constexpr std::array planningPasses{
    arithmetic::useFastMath,
    arithmetic::narrowSums,
    dfp::chooseImplementations,  // early: what a library computes needs none of its own stages
    dfp::simplifyStages,
    dfp::formContractions,  // before loop nests, as an epilogue is the cheapest place for element-wise work
    gpu::placeKernels,
    gpu::fusePrologues,
    dfp::chooseOrders,
    dfp::formLoopNests,
    memory::placeConcatenations,
    memory::placeRemainingStages,
    dfp::prepareLibraryCalls,  // these two need strides, and may add copies
    dfp::prepareContractions,
    gpu::placeKernels,  // again, now that all are there
    dfp::simplifyRequantization,
    dfp::tabulateConstants,
    gpu::shapeWorkgroups,
    dfp::vectorizeLoops,
    orderKernels,
    memory::reorderClusters,  // the passes that depend on the budget follow in memory/budget.cpp
};

}  // namespace

Plan planKernels(Model specialized, const Recipe& recipe, const Target& target, const std::stop_token& stop) {
  Plan plan{.model = std::move(specialized), .target = target};
  const auto formKernels = [&](Draft::Thrift thrift) {
    Draft draft = recipe.precisions.sparsity ? draftWithPackedWeights(plan.model, recipe, target)
                                             : Draft(*plan.model.graph, recipe, target, lower(plan.model));
    draft.thrift = thrift;
    for (const auto pass : planningPasses) {
      throwIfCancelled(stop);
      pass(draft);
    }
    return draft;
  };
  Draft draft = memory::planWithinBudget(formKernels, stop);

  plan.clusters = describeClusters(draft, plan.model.opset());
  assignPhases(draft.graph, plan.clusters);
  gpu::describeWorkgroups(draft, plan.clusters);
  arithmetic::describeArithmetic(draft, plan.clusters);
  plan.memory = std::make_shared<const MemoryMap>(memory::mapOf(draft, plan.clusters));
  plan.decisions = std::move(draft.decisions);
  plan.knobs = std::move(draft.knobs);
  plan.activationBytes = draft.schedule.arenaBytes;
  plan.weightBytes = weightBytesOf(draft.schedule, draft.schedule.kernels);
  plan.schedule = std::make_shared<const Schedule>(std::move(draft.schedule));
  return plan;
}

std::int64_t Cluster::bytesKeptOut() const {
  std::int64_t bytes = 0;
  for (const Buffer& buffer : buffers) {
    if (!buffer.tile.empty()) bytes += byteSize(buffer.type, elementCount(buffer.extents));
  }
  return bytes;
}

PlanPtr makePlan(const Model& original, const Recipe& recipe, const Target& target, const std::stop_token& stop,
                 WeightCache* cache) {
  const Recipe located =
      memory::withMarksOf(original, withArithmeticLocated(withNodesLocated(recipe, original), original));
  if (shipsOnOnnxRuntime(located)) return ort::provisionalPlan(original, located, target, stop);
  const Rewritten rewritten = rewrite(original, located, stop, cache);
  SteppedModel stepped = cutIntoSteps(rewritten.model, located.inputShapes, !located.running.noFallback);
  Plan plan = stepped.isStatic() ? planKernels(std::move(stepped.model), located, target, stop)
                                 : planSteps(std::move(stepped), located, target, stop);
  blameIdleRewrites(rewritten, plan.clusters);
  plan.decisions.insert_range(plan.decisions.begin(), rewritten.decisions);
  plan.precisions = rewritten.precisions;
  return std::make_shared<const Plan>(std::move(plan));
}

}  // namespace fusescope
