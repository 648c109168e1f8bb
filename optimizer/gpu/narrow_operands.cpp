#include "optimizer/gpu/narrow_operands.h"

#include <algorithm>

#include "model/kernel/traversal.h"
#include "model/numeric.h"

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

bool isInRange(const Expr& value, ElementType type) {
  if (value->op != Op::Constant) return isWidened(value, type);
  return static_cast<double>(wrappedTo(type, truncated(value->real))) == value->real;
}

bool isTheSameEverywhere(const Expr& value) {
  bool isSame = true;
  forEachNode(value, [&](const Expr& node) {
    isSame = isSame && std::ranges::all_of(node->indices, &kernel::Index::isConstant);
  });
  return isSame;
}

}  // namespace

bool isWidenedHalf(const Expr& operand) {
  return isZeroPadded(operand) ? isWidenedHalf(operand->operands[0]) : isWidened(operand, ElementType::Float16);
}

std::optional<Expr> shiftToBytes(const Expr& operand) {
  if (isZeroPadded(operand)) {
    const std::optional<Expr> shift = shiftToBytes(operand->operands[0]);
    return shift && isTheSameEverywhere(*shift) ? shift : std::nullopt;
  }
  const bool isCentred = operand->op == Op::Sub;
  const Expr element = isCentred ? operand->operands[0] : operand;
  const Expr zeroPoint = isCentred ? operand->operands[1] : kernel::constant(ElementType::Float32, 0);
  if (isWidened(element, ElementType::Int8) && isInRange(zeroPoint, ElementType::Int8)) return zeroPoint;
  if (isWidened(element, ElementType::UInt8) && isInRange(zeroPoint, ElementType::UInt8)) return zeroPoint - 128;
  return {};
}

bool onlyWidens(const kernel::Stage& stage) {
  if (!stage.name.empty() || !stage.body || stage.concatenation) return false;
  const Expr& widened = stage.body->op == Op::Sub ? stage.body->operands[0] : stage.body;
  if (widened->op != Op::Cast || widened->operands[0]->op != Op::Load) return false;
  return std::ranges::none_of(widened->operands[0]->indices, &kernel::Index::readsData) &&
         (isWidenedHalf(stage.body) || shiftToBytes(stage.body));
}

}  // namespace fusescope::gpu
