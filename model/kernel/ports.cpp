#include "model/kernel/ports.h"

#include <ranges>

#include "model/narrow.h"
#include "model/numeric.h"

namespace fusescope::kernel {

Extents portExtents(ElementType type, const Extents& extents) {
  return isNarrow(type) && bitsOf(type) < 8 ? Extents{byteSize(type, elementCount(extents))} : extents;
}

Tensor enteringTensor(const Tensor& tensor) {
  if (!isNarrow(tensor.type())) return tensor;
  return Tensor::lazy(ElementType::UInt8, portExtents(tensor.type(), tensor.extents()), [tensor] { return tensor; });
}

Tensor leavingTensor(const Program& program, std::size_t place, const Tensor& held) {
  const auto narrow = program.narrowOutputs.find(place);
  if (narrow == program.narrowOutputs.end()) return held;
  return Tensor::lazy(narrow->second.element, narrow->second.extents().value(), [held] { return held; });
}

std::vector<Tensor> leavingTensors(const Program& program, const std::function<const std::byte*(StageId)>& elementsOf) {
  std::vector<Tensor> tensors;
  for (const StageId id : program.outputs) {
    const Stage& stage = program.stages[id];
    const Tensor held = Tensor::filled(stage.type, stage.extents, [&](std::span<std::byte> bytes) {
      if (!bytes.empty()) std::copy_n(elementsOf(id), bytes.size(), bytes.begin());
    });
    tensors.push_back(leavingTensor(program, tensors.size(), held));
  }
  return tensors;
}

void requireInputCount(std::size_t wanted, std::size_t given) {
  if (given != wanted) throw badInput("the model takes {} inputs, but {} were given", wanted, given);
}

void requireInputs(const Program& program, std::span<const Tensor> inputs) {
  requireInputCount(program.inputs.size(), inputs.size());
  for (const auto& [given, id] : std::views::zip(inputs, program.inputs)) {
    const Stage& wanted = program.stages[id];
    const Tensor entering = enteringTensor(given);
    if (entering.type() == wanted.type && entering.extents() == wanted.extents) continue;
    throw badInput("input '{}' must be {}{}, but is {}{}", wanted.name, nameOf(wanted.type),
                   fusescope::toString(wanted.extents), nameOf(given.type()), fusescope::toString(given.extents()));
  }
}

}  // namespace fusescope::kernel
