#pragma once

#include <cstddef>
#include <functional>
#include <span>

#include "model/kernel/program.h"

// How tensors enter and leave a program. No stage has a narrow type, so such a tensor passes as its bytes, uncopied.

namespace fusescope::kernel {

/// The extents of the stage of an input or an output: one axis, where several elements share a byte.
Extents portExtents(ElementType type, const Extents& extents);

/// The tensor as the stage of an input holds it.
Tensor enteringTensor(const Tensor& tensor);
/// An output, from what its stage holds.
Tensor leavingTensor(const Program& program, std::size_t place, const Tensor& held);
/// All its outputs so, copied from where each stage's elements lie.
std::vector<Tensor> leavingTensors(const Program& program, const std::function<const std::byte*(StageId)>& elementsOf);

/// Throws unless they are equal.
void requireInputCount(std::size_t wanted, std::size_t given);
/// Throws, naming the input, unless these are the types and extents that the program takes.
void requireInputs(const Program& program, std::span<const Tensor> inputs);

}  // namespace fusescope::kernel
