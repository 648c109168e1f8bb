#pragma once

#include <span>

#include "model/kernel/program.h"

namespace fusescope {

/// Throws, naming the input, unless these are the types and extents that the program takes.
void requireInputs(const kernel::Program& program, std::span<const Tensor> inputs);

}  // namespace fusescope
