#pragma once

#include <span>

#include "optimizer/schedule.h"

namespace fusescope::cpu {

/// The bytes of a kernel's weights as panels; 0 if it has none that are packed ahead.
std::int64_t packedBytes(const Kernel& kernel);

/// Lays the right operand out as the kernel reads it: [batch][panel][depth][column of the panel].
/// `panels` starts zeroed, which pads the last panel.
void packPanels(const Schedule& schedule, const Contraction& work, float* panels);

}  // namespace fusescope::cpu
