#include "model/kernel/evaluator.h"

#include "model/kernel/copying.h"
#include "model/kernel/interpreter.h"
#include "model/kernel/ports.h"
#include "model/kernel/traversal.h"

namespace fusescope::kernel {
namespace {

/// Absent unless the stage is a Load that steps evenly through its source.
std::optional<Tensor> copiedView(const Stage& stage, std::span<const Tensor> tensors) {
  if (stage.body->op != Op::Load) return std::nullopt;
  const Tensor& source = tensors[stage.body->stage];
  const Index offset = flatten(stage.body->indices, source.extents());
  if (!offset.isAffine() || offset.range().first < 0 || offset.range().last >= source.size()) return std::nullopt;
  Extents strides;
  for (int axis = 0; axis < std::ssize(stage.extents); ++axis) strides.push_back(offset.strideOf(axis).value_or(0));
  return stridedCopy(source, stage.extents, offset.constant(), strides);
}

Tensor computeStage(const Stage& stage, std::span<const Tensor> tensors) {
  if (elementCount(stage.extents) == 0) return Tensor::filled(stage.type, stage.extents, {});
  if (stage.concatenation) {
    std::vector<Tensor> parts;
    for (const StageId part : stage.concatenation->parts) parts.push_back(tensors[part]);
    return concatenate(parts, stage.extents, stage.concatenation->axis);
  }
  auto view = copiedView(stage, tensors);
  return view ? *std::move(view) : interpret(stage, tensors);
}

/// For each stage, the last one that loads it: past the end for an output, and `none` if the outputs do not need it.
std::vector<StageId> lastReaders(const Program& program) {
  const auto count = static_cast<StageId>(program.stages.size());
  std::vector<StageId> last(count, none);
  for (const StageId output : program.outputs) last[output] = count;
  for (StageId id = count - 1; id >= 0; --id) {
    if (last[id] == none || !program.stages[id].body) continue;
    for (const Expr& load : loadsOf(program.stages[id].body)) last[load->stage] = std::max(last[load->stage], id);
  }
  return last;
}

}  // namespace

std::vector<Tensor> evaluate(const Program& program, std::span<const Tensor> inputs) {
  requireInputs(program, inputs);
  std::vector<Tensor> tensors(program.stages.size());
  for (std::size_t i = 0; i < inputs.size(); ++i) tensors[program.inputs[i]] = enteringTensor(inputs[i]);

  const std::vector<StageId> last = lastReaders(program);
  for (StageId id = 0; id < std::ssize(program.stages); ++id) {
    const Stage& stage = program.stages[id];
    if (stage.constant) tensors[id] = *stage.constant;
    if (last[id] == none || !stage.body) continue;
    tensors[id] = computeStage(stage, tensors);
    for (const Expr& load : loadsOf(stage.body)) {
      if (last[load->stage] == id) tensors[load->stage] = {};
    }
  }
  std::vector<Tensor> outputs;
  outputs.reserve(program.outputs.size());
  for (const StageId output : program.outputs)
    outputs.push_back(leavingTensor(program, outputs.size(), tensors[output]));
  return outputs;
}

}  // namespace fusescope::kernel
