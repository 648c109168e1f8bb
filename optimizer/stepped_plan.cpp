#include "optimizer/stepped_plan.h"

#include <algorithm>
#include <ranges>

#include "optimizer/schedule.h"

namespace fusescope {
namespace {

/// Stand-ins with no elements, if the region's shapes are known before the run.
std::optional<std::vector<Tensor>> inputsKnownAhead(const Step& region) {
  if (std::ranges::contains(region.shaping, true)) return std::nullopt;
  std::vector<Tensor> inputs;
  for (const ValueId id : region.inputs) {
    const TensorType& type = region.graph->values[id].type;
    const std::optional<Extents> extents = type.extents();
    if (!extents || type.element == ElementType::Unknown) return std::nullopt;
    inputs.push_back(Tensor::lazy(type.element, *extents, {}));
  }
  return inputs;
}

}  // namespace

RegionPlanPtr SteppedPlan::planRegion(const Step& region, std::span<const Tensor> inputs,
                                      const std::stop_token& stop) const {
  RegionPlan result{signatureOf(region, inputs), specializeRegion(model.model, region, inputs)};
  if (!result.region.model.graph->outputs.empty()) {
    Plan plan = planKernels(result.region.model, recipe, target, stop);
    plan.memory = nullptr;  // only the whole model is held against the budget
    result.plan = std::make_shared<const Plan>(std::move(plan));
  }
  return std::make_shared<const RegionPlan>(std::move(result));
}

Plan planSteps(SteppedModel model, const Recipe& recipe, const Target& target, const std::stop_token& stop) {
  const auto steps = std::make_shared<SteppedPlan>(std::move(model), recipe, target);
  Plan plan{
      .model = withBodiesInLine(steps->model, steps->places), .target = target, .isProvisional = true, .steps = steps};
  std::vector<StepRecord> records(steps->model.stepCount, {.runs = 1});
  for (const Step& step : steps->model.main.steps) {
    const auto inputs = step.kind == Step::Kind::Kernels ? inputsKnownAhead(step) : std::nullopt;
    if (!inputs) continue;
    const RegionPlanPtr region = records[step.id].region = steps->planned[step.id] =
        steps->planRegion(step, *inputs, stop);
    if (!region->plan) continue;
    records[step.id].regionBytes = region->plan->activationBytes;
    plan.decisions.append_range(region->plan->decisions);
  }
  describeSteps(plan, records);
  return plan;
}

std::string schedulesOf(const Plan& plan) {
  if (!plan.steps) return plan.schedule ? toString(*plan.schedule) : "";
  std::string text;
  for (const Step* step : plan.steps->model.allSteps()) {
    text += formatted("step {}, from {}\n", step->id, step->node().label());
    const auto region = plan.steps->planned.find(step->id);
    if (region != plan.steps->planned.end() && region->second->plan) text += toString(*region->second->plan->schedule);
  }
  return text;
}

}  // namespace fusescope
