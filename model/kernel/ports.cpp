#include "model/kernel/ports.h"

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

}  // namespace fusescope::kernel
