#pragma once

#include "optimizer/draft.h"

namespace fusescope::dfp {

bool libraryCanRun(const Draft& draft, const kernel::HeavyOp& call);

/// Has oneDNN compute the Program's heavy operator of this number.
void leaveToLibrary(Draft& draft, int number);

}  // namespace fusescope::dfp
