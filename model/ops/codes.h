#pragma once

#include <cstdint>

#include "model/ops/operator.h"

// The narrow types in the kernel IR. The stage of such a value is of uint8, with one element's code in each.

namespace fusescope::ops {

/// The type of a value's stage.
ElementType stagedType(ElementType type);

/// Makes a value of the scope's graph the program's next input. Its shape is numbers.
void addInput(Scope& scope, ValueId value);
/// Makes it the program's next output.
void addOutput(Scope& scope, ValueId value);

/// The element that a stage holds for a value of this type: a narrow float as a float32, and a narrow integer as an
/// int8. Any other is returned as it is.
Expr decoded(Builder& builder, ElementType type, const Expr& held);
inline Expr decodedInput(Builder& builder, std::size_t slot, const Point& point) {
  return decoded(builder, builder.element(slot), builder.input(slot, point));
}

struct Rounding {
  enum class Direction : std::uint8_t { Nearest, Up, Down };

  bool saturates = true;
  Direction powersOfTwo = Direction::Up;  ///< for float8e8m0; the other floats go to the nearest, and halves to even
};
/// What a stage holds for a value of this type. Integers wrap.
Expr encoded(ElementType type, const Expr& value, Rounding rounding = {});

/// Whether any input or result is of a narrow type.
bool touchesNarrow(const Inference& call);
/// Lowers an operator whose definition knows nothing of narrow types, on their codes or on their values.
void lowerOnNarrow(const Operator& op, Builder& builder);

}  // namespace fusescope::ops
