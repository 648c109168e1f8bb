#pragma once

#include <span>

#include "model/kernel/program.h"

namespace fusescope::kernel {

/// Computes a stage's body at every point. `tensors` holds the elements of the stages that it loads.
/// Throws if an index read from data is out of range.
Tensor interpret(const Stage& stage, std::span<const Tensor> tensors);

}  // namespace fusescope::kernel
