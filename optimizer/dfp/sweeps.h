#pragma once

#include "optimizer/schedule.h"

namespace fusescope::dfp {

/// The Guard that pads a pooling's or a convolution's window, outside of which a term changes nothing; null if none.
kernel::Expr windowOf(const kernel::Expr& reduce);
/// The Reduce's term, as it is inside that Guard.
kernel::Expr termInsideWindow(const kernel::Expr& reduce);

/// The one Reduce in a member's body whose last variable moves a window along `axis`; null if there is none, or if
/// its padding cannot be told from those two alone.
kernel::Expr sweptReduce(const LoopNest::Member& member, int axis);

}  // namespace fusescope::dfp
