#pragma once

#include <cstddef>

#include "model/kernel/program.h"

// No stage has a narrow type, so such a tensor enters and leaves a program as its bytes. Nothing is copied.

namespace fusescope::kernel {

/// The extents of the stage of an input or an output: one axis, where several elements share a byte.
Extents portExtents(ElementType type, const Extents& extents);

/// The tensor as the stage of an input holds it.
Tensor enteringTensor(const Tensor& tensor);
/// An output, from what its stage holds.
Tensor leavingTensor(const Program& program, std::size_t place, const Tensor& held);

}  // namespace fusescope::kernel
