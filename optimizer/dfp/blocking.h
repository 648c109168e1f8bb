#pragma once

#include "optimizer/schedule.h"
#include "optimizer/target.h"

namespace fusescope::dfp {

/// Sets a contraction's register tile, how its rows and panels are shared out as tasks, and their scratch.
void chooseBlocking(Kernel& launch, const Target& target);

}  // namespace fusescope::dfp
