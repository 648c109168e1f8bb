#pragma once

#include "model/ops/builder.h"

namespace fusescope::ops {

/// The position of the least or greatest element along an axis, which stays, with extent 1. A NaN counts as either.
StageId positionOfExtreme(Builder& b, StageId x, int axis, Op extreme, bool takesLast);

}  // namespace fusescope::ops
