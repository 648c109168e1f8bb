// The slow reference run.

#include <ranges>

#include "model/kernel/evaluator.h"
#include "model/kernel/ports.h"
#include "model/lowering.h"
#include "model/steps/runner.h"

namespace fusescope {
namespace {

class ReferenceRunner : public StepRunner {
  std::vector<Tensor> runKernels(const Step& step, std::span<const Tensor> inputs) override {
    return evaluateRegion(step, inputs);
  }

  std::vector<Tensor> runForeign(const Step& step, std::span<const Tensor> /*inputs*/) override {
    throw step.node().error("this operator is not supported");
  }
};

}  // namespace

std::vector<Tensor> evaluateModel(const Model& model, std::span<const Tensor> inputs) {
  const Graph& graph = *model.graph;
  kernel::requireInputCount(graph.inputs.size(), inputs.size());
  std::map<std::string, Extents> extents;
  for (const auto& [id, input] : std::views::zip(graph.inputs, inputs)) {
    if (graph.values[id].type.containers.empty()) extents[graph.values[id].name] = input.extents();
  }
  const SteppedModel stepped = cutIntoSteps(model, extents, false);
  if (stepped.isStatic()) return kernel::evaluate(lower(stepped.model), inputs);
  return ReferenceRunner().runSteps(stepped, inputs);
}

}  // namespace fusescope
