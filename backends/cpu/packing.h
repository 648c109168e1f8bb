#pragma once

#include <memory>
#include <vector>

#include "backends/cpu/kernel_abi.h"
#include "backends/cpu/pages.h"
#include "optimizer/schedule.h"

namespace fusescope::cpu {

/// The contractions' constant operands, laid out as the kernels read them: [batch][panel][depth][column of the panel].
struct PackedWeights {
  std::unique_ptr<Pages> memory;
  /// For each kernel. Those that read a weight in the same way, as the steps of a recurrence do, share its panels.
  std::vector<Operand> panels;
};

PackedWeights packWeights(const Schedule& schedule);

}  // namespace fusescope::cpu
