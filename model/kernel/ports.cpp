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
