#pragma once

#include <functional>
#include <span>

#include "backends/cpu/kernel_abi.h"
#include "model/kernel/program.h"

namespace fusescope::cpu {

/// Runs a heavy operator on operands for its inputs and then its outputs.
using LibraryCall = std::function<void(std::span<const Operand>)>;

/// Chooses oneDNN's implementation for this many threads, and packs the weights for it.
LibraryCall prepareOneDnn(const kernel::Program& program, const kernel::HeavyOp& op, int threads);

}  // namespace fusescope::cpu
