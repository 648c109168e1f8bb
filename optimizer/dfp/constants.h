#pragma once

#include "model/kernel/program.h"

namespace fusescope::dfp {

/// Whether an expression loads constants and nothing else.
bool loadsOnlyConstants(const kernel::Program& program, const kernel::Expr& expr);

/// The tensor of these extents whose elements `body`, which loads only constants, gives. It is computed when read.
Tensor lazyConstant(const kernel::Program& program, const Extents& extents, const kernel::Expr& body);

}  // namespace fusescope::dfp
