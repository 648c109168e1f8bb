#pragma once

#include <functional>
#include <optional>
#include <span>

#include "model/kernel/expr.h"

// What several passes ask of an expression.

namespace fusescope::dfp {

/// The number that an expression is, if it is written as one.
std::optional<double> literalOf(const kernel::Expr& value);
bool isUniform(const kernel::Expr& value);
bool usesAny(const kernel::Expr& value, std::span<const kernel::Variable> variables);

/// Those that take far longer than arithmetic, such as Sqrt, Exp and Sin.
constexpr bool isSlowFunction(kernel::Op op) { return op >= kernel::Op::Sqrt && op <= kernel::Op::Cos; }
/// How many terms a reduction over these variables has.
std::int64_t termCount(std::span<const kernel::Variable> variables);
/// The axis of a Load that a variable steps through, if it moves no other.
std::optional<int> axisMovedBy(const kernel::Expr& load, int variable);

/// The Load that a factor is or guards.
inline kernel::Expr loadIn(const kernel::Expr& factor) {
  return factor->op == kernel::Op::Guard ? factor->operands[0] : factor;
}
/// `inside` where the factor has its Load, and `padding` where it has padding.
kernel::Expr paddedLike(const kernel::Expr& factor, const kernel::Expr& inside, const kernel::Expr& padding);

/// With each operand replaced by what `onOperand` gives for it. If they all stay, it is the same expression.
kernel::Expr withOperands(const kernel::Expr& value, const std::function<kernel::Expr(const kernel::Expr&)>& onOperand);

}  // namespace fusescope::dfp
