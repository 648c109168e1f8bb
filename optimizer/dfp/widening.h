#pragma once

#include <optional>

#include "model/kernel/program.h"

// Operators are lowered as arithmetic on wide numbers. These find the narrow ones behind them.

namespace fusescope::dfp {

constexpr bool isByte(ElementType type) { return type == ElementType::Int8 || type == ElementType::UInt8; }

/// (bytes - zero) * scale, computed in float32 or in int32.
struct Dequantized {
  kernel::Expr bytes;
  kernel::Expr zero;   ///< of the bytes' type
  kernel::Expr scale;  ///< null if there is none
};
std::optional<Dequantized> asDequantized(const kernel::Expr& value);

/// The bfloat16 that a float32 was widened from, or null.
kernel::Expr bfloat16In(const kernel::Expr& value);

/// Whether a stage only widens what is stored narrow: it dequantizes bytes, or unpacks constants. Its readers then do
/// that in their registers, and it is never stored.
bool onlyUnpacks(const kernel::Program& program, const kernel::Stage& stage);

/// Whether a stage is a few quick steps from the bytes of an image that the caller gives, with a constant for each
/// colour at most. Its readers take those steps too, so the image never exists as floats.
bool onlyConvertsPixels(const kernel::Program& program, const kernel::Stage& stage);

}  // namespace fusescope::dfp
