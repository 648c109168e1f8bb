#pragma once

#include "model/kernel/expr.h"

// Short polynomials for functions of a float32, with no division. NaN gives NaN. The errors are bounds that the tests
// hold them to.

namespace fusescope::arithmetic {

/// Relative error under 1.1e-4. It is 0 below -87.7, and infinite from 88.4.
kernel::Expr fastExp(const kernel::Expr& x);
/// Relative error under 7e-5. A subnormal number counts as 0.
kernel::Expr fastLog(const kernel::Expr& x);
/// Relative error under 3.6e-4, and exactly ±1 for large arguments.
kernel::Expr fastErf(const kernel::Expr& x);
/// Relative error under 1.4e-3, and likewise.
kernel::Expr fastTanh(const kernel::Expr& x);

}  // namespace fusescope::arithmetic
