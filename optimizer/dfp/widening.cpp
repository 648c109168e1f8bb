#include "optimizer/dfp/widening.h"

#include <algorithm>

#include "model/kernel/traversal.h"
#include "model/numeric.h"
#include "optimizer/dfp/constants.h"
#include "optimizer/dfp/expressions.h"

namespace fusescope::dfp {
namespace {

using kernel::Expr;
using kernel::Op;

constexpr int mostUnpackingSteps = 24;

/// A zero point as an element of the quantized type, or null if it may not be one.
Expr zeroPointAs(ElementType type, const Expr& zero) {
  if (const auto number = literalOf(zero)) {
    const std::int64_t whole = wrappedTo(type, truncated(*number));
    return static_cast<double>(whole) == *number ? kernel::integerConstant(type, whole) : Expr();
  }
  return zero->op == Op::Cast && zero->operands[0]->type == type ? zero->operands[0] : Expr();
}

/// Whether it is a few quick operations on loads whose places do not come from data.
bool isQuick(const Expr& body) {
  int steps = 0;
  forEachNode(body, [&](const Expr& node) {
    const bool isSlow = node->op == Op::Guard || node->op == Op::Reduce || isSlowFunction(node->op) ||
                        (node->op >= Op::Div && node->op <= Op::Pow) ||
                        std::ranges::any_of(node->indices, &kernel::Index::readsData);
    steps += isSlow ? mostUnpackingSteps + 1 : static_cast<int>(!node->operands.empty());
  });
  return steps <= mostUnpackingSteps;
}

}  // namespace

std::optional<Dequantized> asDequantized(const Expr& value) {
  if (value->type != ElementType::Float32 && value->type != ElementType::Int32) return {};
  const bool isScaled = value->op == Op::Mul;
  const Expr& steps = isScaled ? value->operands[0] : value;
  const bool isCentred = steps->op == Op::Sub;
  const Expr& level = isCentred ? steps->operands[0] : steps;
  if (level->op != Op::Cast || !isByte(level->operands[0]->type)) return {};
  const Expr& bytes = level->operands[0];
  const Expr zero = zeroPointAs(bytes->type, isCentred ? steps->operands[1] : kernel::constant(value->type, 0));
  if (!zero) return {};
  return {{bytes, zero, isScaled ? value->operands[1] : Expr()}};
}

Expr bfloat16In(const Expr& value) {
  const bool isWidened =
      value->op == Op::Cast && value->type == ElementType::Float32 && value->operands[0]->type == ElementType::BFloat16;
  return isWidened ? value->operands[0] : Expr();
}

bool onlyUnpacks(const kernel::Program& program, const kernel::Stage& stage) {
  if (!stage.body || stage.concatenation || stage.body->operands.empty()) return false;
  const auto isNarrower = [&](const Expr& load) { return byteSize(load->type) < byteSize(stage.type); };
  const std::vector<Expr> loads = loadsOf(stage.body);
  if (std::ranges::none_of(loads, isNarrower) || !isQuick(stage.body)) return false;
  if (loadsOnlyConstants(program, stage.body)) return isFloat(stage.type) || asDequantized(stage.body);

  const std::optional<Dequantized> parts = asDequantized(stage.body);
  if (!parts || parts->bytes->op != Op::Load) return false;
  const auto sizeOf = [&](const Expr& load) { return elementCount(program.stages[load->stage].extents); };
  return std::ranges::all_of(loads, [&](const Expr& load) {
    return isByte(load->type) || sizeOf(load) == 1 || sizeOf(load) < sizeOf(parts->bytes);
  });
}

bool onlyConvertsPixels(const kernel::Program& program, const kernel::Stage& stage) {
  constexpr std::int64_t mostColours = 4;
  if (stage.type != ElementType::Float32 || !stage.body || stage.concatenation) return false;
  const auto isImage = [&](const Expr& load) {
    return load->type == ElementType::UInt8 && load->indices.size() == 4 &&
           std::ranges::contains(program.inputs, load->stage);
  };
  const auto isImageOrColour = [&](const Expr& load) {
    const kernel::Stage& source = program.stages[load->stage];
    return isImage(load) || (source.constant && elementCount(source.extents) <= mostColours);
  };
  const std::vector<Expr> loads = loadsOf(stage.body);
  return std::ranges::any_of(loads, isImage) && std::ranges::all_of(loads, isImageOrColour) &&
         isQuick(stage.body->op == Op::Guard ? stage.body->operands[0] : stage.body);
}

}  // namespace fusescope::dfp
