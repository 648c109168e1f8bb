#include "optimizer/gpu/narrow_operands.h"

#include <algorithm>

#include "optimizer/dfp/expressions.h"
#include "optimizer/dfp/widening.h"

namespace fusescope::gpu {
namespace {

using kernel::Expr;
using kernel::Op;

bool isZeroPadded(const Expr& operand) {
  return operand->op == Op::Guard && operand->operands[1]->op == Op::Constant && operand->operands[1]->real == 0;
}

bool isWidened(const Expr& value, ElementType from) {
  return value->op == Op::Cast && value->type == ElementType::Float32 && value->operands[0]->type == from;
}

}  // namespace

bool isWidenedHalf(const Expr& operand) {
  return isZeroPadded(operand) ? isWidenedHalf(operand->operands[0]) : isWidened(operand, ElementType::Float16);
}

std::optional<Expr> shiftToBytes(const Expr& operand) {
  if (isZeroPadded(operand)) {
    const std::optional<Expr> shift = shiftToBytes(operand->operands[0]);
    return shift && dfp::isUniform(*shift) ? shift : std::nullopt;
  }
  const std::optional<dfp::Dequantized> parts = dfp::asDequantized(operand);
  if (!parts || parts->scale) return {};
  const Expr zeroPoint = cast(operand->type, parts->zero);
  return parts->bytes->type == ElementType::Int8 ? zeroPoint : zeroPoint - 128;
}

bool onlyWidens(const kernel::Stage& stage) {
  if (!stage.name.empty() || !stage.body || stage.concatenation) return false;
  const Expr& widened = stage.body->op == Op::Sub ? stage.body->operands[0] : stage.body;
  if (widened->op != Op::Cast || widened->operands[0]->op != Op::Load) return false;
  return std::ranges::none_of(widened->operands[0]->indices, &kernel::Index::readsData) &&
         (isWidenedHalf(stage.body) || shiftToBytes(stage.body));
}

}  // namespace fusescope::gpu
