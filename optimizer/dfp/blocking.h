#pragma once

#include "optimizer/schedule.h"
#include "optimizer/target.h"

namespace fusescope::dfp {

/// Sets a contraction's register tile, and how its rows and panels are shared out as tasks.
void chooseBlocking(Contraction& work, const Target& target);

}  // namespace fusescope::dfp
