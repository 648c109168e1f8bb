#include "profiler/shipping/library_jobs.h"

#include <algorithm>

#include "optimizer/memory/mapping.h"
#include "optimizer/memory/strategies.h"
#include "optimizer/shipping.h"
#include "optimizer/stepped_plan.h"

namespace fusescope {
namespace {

Recipe recipeForLibrary(Recipe recipe, std::vector<std::string>& warnings) {
  if (recipe.running.backend != "cpu" || !recipe.running.pins.empty())
    warnings.emplace_back("a compiled library runs on the CPU alone, whatever the back end and the pins");
  if (!recipe.running.remote.empty())
    warnings.emplace_back("a library is built for this processor or the one that is named, whatever the remote device");
  if (recipe.heavyKernels == HeavyKernels::OneDnn)
    warnings.emplace_back("a compiled library has generated kernels in the place of oneDNN's");
  MemoryChoices& memory = recipe.memory;
  const memory::Strategies asked = memory::strategiesOf(recipe);
  if (std::max(asked.swap, asked.streamWeights) == memory::Reach::Wherever)
    warnings.emplace_back("a compiled library neither swaps tensors nor streams weights");

  recipe.running = {};
  recipe.heavyKernels = HeavyKernels::Generated;
  memory.swap = memory.streamWeights = MemoryChoices::Use::Off;
  memory.poison = false;
  recipe.debugging.checks = false;
  if (cpuLevelOf(recipe.shipping)) recipe.tuning.usesKnowledge = false;  // which is about this machine
  return recipe;
}

void requireOnlyKernels(const Plan& plan) {
  if (!plan.steps) return;
  const auto refusal = [](const Node& node, std::string_view cause) {
    return node.error(formatted("it cannot be compiled into a library, as {}", cause));
  };
  for (const Step& step : plan.steps->model.main.steps) {
    if (step.kind == Step::Kind::Control) throw refusal(step.node(), "it is control flow");
    if (step.kind == Step::Kind::Foreign) throw refusal(step.node(), "only ONNX Runtime has its operator");
    if (step.kind == Step::Kind::Host) throw refusal(step.node(), "its operator has no generated kernel");
  }
  const Graph& graph = *plan.steps->model.model.graph;
  const auto isOpen = [&](ValueId id) { return id != none && !graph.values[id].type.extents(); };
  const auto open =
      std::ranges::find_if(graph.nodes, [&](const Node& node) { return std::ranges::any_of(node.outputs, isOpen); });
  if (open != graph.nodes.end()) throw refusal(*open, "the shape of its result depends on the data");
  throw badInput("the model cannot be compiled into a library, as its inputs or outputs are not all plain tensors");
}

}  // namespace

std::vector<SweepPoint> libraryJobsOf(const LibraryRequest& request, std::vector<std::string>& warnings,
                                      const std::stop_token& stop) {
  const Recipe recipe = recipeForLibrary(request.recipe, warnings);
  std::vector<SweepPoint> points = sweepPointsOf({request.file, request.model, recipe, request.samples});
  if (points.empty()) {
    points.push_back({.job = {.recipe = recipe}});
    if (!request.samples.empty()) points[0].job.inputs = request.samples[0].inputs;
  }
  for (SweepPoint& point : points) {
    Job& job = point.job;
    job = makeJob(request.file, request.model, job.recipe, job.inputs, stop);
    requireOnlyKernels(*job.plan);
    const Target target = shippingTargetOf(recipe);
    if (target != job.plan->target) job.plan = makePlan(request.model, job.recipe, target, stop);
    memory::requireWithinBudget(*job.plan);
  }
  return points;
}

}  // namespace fusescope
