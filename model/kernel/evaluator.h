#pragma once

#include <span>
#include <vector>

#include "model/kernel/program.h"

namespace fusescope::kernel {

/// Computes a program's outputs stage by stage, plainly: it folds constants, and is the reference in tests.
/// Throws if an index read from data is out of range.
std::vector<Tensor> evaluate(const Program& program, std::span<const Tensor> inputs);

}  // namespace fusescope::kernel
