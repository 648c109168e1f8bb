#pragma once

#include <optional>

#include "model/kernel/program.h"

// Lowering widens float16 operands to float32, and bytes to int32. A GPU reads them as they are stored, and may
// multiply them so.

namespace fusescope::gpu {

/// Whether it is a float16 as a float32, or the padding around one.
bool isWidenedHalf(const kernel::Expr& operand);

/// For an 8-bit integer less its zero point, as an int32 or a float32, or the padding around one: what brings it into
/// int8's range when it is added.
std::optional<kernel::Expr> shiftToBytes(const kernel::Expr& operand);

/// Whether it is a step inside a node that only widens a stored tensor in one of those ways.
bool onlyWidens(const kernel::Stage& stage);

}  // namespace fusescope::gpu
