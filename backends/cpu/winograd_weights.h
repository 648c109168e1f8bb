#pragma once

#include <cstddef>

#include "optimizer/schedule.h"

namespace fusescope::cpu {

/// Writes the transformed weights of a contraction that is Winograd's, a panel after another.
void packWinogradWeights(const Schedule& schedule, const Contraction& work, const Winograd& form, std::byte* panels);

}  // namespace fusescope::cpu
