#include "model/steps/runner.h"

#include <ranges>

#include "model/kernel/evaluator.h"
#include "model/kernel/ports.h"
#include "model/lowering.h"
#include "model/ops/host.h"
#include "model/steps/control.h"

namespace fusescope {

std::int64_t bytesHeldBy(const Tensor& tensor) {
  if (!tensor.container()) return tensor.type() == ElementType::String ? std::ssize(tensor.bytes()) : tensor.byteSize();
  std::int64_t bytes = 0;
  for (const Tensor& item : tensor.items()) bytes += bytesHeldBy(item);
  return bytes;
}

std::vector<Tensor> StepRunner::runSteps(const SteppedModel& model, std::span<const Tensor> inputs) {
  m_model = &model.model;
  m_heldBytes = 0;
  kernel::requireInputCount(model.main.graph->inputs.size(), inputs.size());
  return runRoutine(model.main, inputs, {});
}

std::vector<Tensor> StepRunner::runRoutine(const Routine& routine, std::span<const Tensor> inputs,
                                           std::span<const Tensor> outer) {
  const Graph& graph = *routine.graph;
  std::vector<Tensor> values(graph.values.size());
  for (const auto& [id, tensor] : std::views::zip(graph.inputs, inputs)) values[id] = tensor;
  for (const Routine::Capture& capture : routine.captures) values[capture.value] = outer[capture.place];
  const auto read = [&](const std::vector<ValueId>& ids) {
    std::vector<Tensor> tensors(ids.size());
    for (auto&& [id, tensor] : std::views::zip(ids, tensors)) {
      if (id != none) tensor = graph.values[id].constant() ? *graph.values[id].constant() : values[id];
    }
    return tensors;
  };

  const std::int64_t heldOutside = m_heldBytes;
  for (const Step& step : routine.steps) {
    const std::vector<Tensor> outputs = runStep(step, read(step.inputs));
    for (const auto& [id, tensor] : std::views::zip(step.outputs, outputs)) {
      if (id != none) m_heldBytes += bytesHeldBy(values[id] = tensor);
    }
    finished(step, outputs);
    for (const ValueId id : step.released) m_heldBytes -= bytesHeldBy(std::exchange(values[id], {}));
  }
  m_heldBytes = heldOutside;
  return read(graph.outputs);
}

std::vector<Tensor> StepRunner::evaluateRegion(const Step& step, std::span<const Tensor> inputs) {
  constexpr std::size_t mostKept = 50'000;
  const std::pair key(step.id, signatureOf(step, inputs));
  auto known = m_lowered.find(key);
  if (known == m_lowered.end()) {
    if (m_lowered.size() == mostKept) m_lowered.clear();
    SpecializedRegion region = specializeRegion(*m_model, step, inputs);
    kernel::Program program = lower(std::exchange(region.model, {}));
    known = m_lowered.try_emplace(key, std::move(region), std::move(program)).first;
  }
  return known->second.region.completed(kernel::evaluate(known->second.program, dataInputsOf(step, inputs)));
}

std::vector<Tensor> StepRunner::runStep(const Step& step, std::span<const Tensor> inputs) {
  if (step.kind == Step::Kind::Kernels) return runKernels(step, inputs);
  if (step.kind == Step::Kind::Shifting) return evaluateRegion(step, inputs);
  if (step.kind == Step::Kind::Foreign) return runForeign(step, inputs);
  const std::span<const Tensor> own = inputs.first(step.node().inputs.size());
  if (step.kind == Step::Kind::Host) return ops::computeOnHost(*step.graph, step.node(), m_model->opset(), own);
  return runControl(step, m_model->opset(), own, [&](const Routine& body, std::span<const Tensor> arguments) {
    if (arguments.size() != body.graph->inputs.size()) {
      throw step.node().error(
          formatted("its body takes {} inputs, not {}", body.graph->inputs.size(), arguments.size()));
    }
    paused(step);
    return runRoutine(body, arguments, inputs);
  });
}

}  // namespace fusescope
