#include "optimizer/dfp/expressions.h"

#include <algorithm>

#include "model/kernel/traversal.h"
#include "model/numeric.h"

namespace fusescope::dfp {

using kernel::Expr;
using kernel::Index;
using kernel::Op;

std::optional<double> literalOf(const Expr& value) {
  if (value->op != Op::Constant) return {};
  return isFloat(value->type) ? roundedTo(value->type, value->real) : static_cast<double>(value->integer);
}

bool isUniform(const Expr& value) {
  bool isSame = true;
  forEachNode(value, [&](const Expr& node) {
    isSame = isSame && std::ranges::all_of(node->indices, &kernel::Index::isConstant);
  });
  return isSame;
}

bool usesAny(const Expr& value, std::span<const kernel::Variable> variables) {
  return std::ranges::any_of(variables, [&](kernel::Variable variable) { return uses(value, variable.id); });
}

std::int64_t termCount(std::span<const kernel::Variable> variables) {
  std::int64_t count = 1;
  for (const kernel::Variable variable : variables) count *= variable.extent;
  return count;
}

std::optional<int> axisMovedBy(const Expr& load, int variable) {
  const auto usesIt = [&](const Index& index) { return index.uses(variable); };
  if (std::ranges::count_if(load->indices, usesIt) != 1) return {};
  const auto index = std::ranges::find_if(load->indices, usesIt);
  if (index->strideOf(variable) != 1) return {};
  return static_cast<int>(index - load->indices.begin());
}

Expr paddedLike(const Expr& factor, const Expr& inside, const Expr& padding) {
  return factor->op == Op::Guard ? guard(factor->indices, factor->bounds, inside, padding) : inside;
}

Expr withOperands(const Expr& value, const std::function<Expr(const Expr&)>& onOperand) {
  Expr::Node node = *value;
  for (Expr& operand : node.operands) operand = onOperand(operand);
  if (std::ranges::equal(node.operands, value->operands, {}, &Expr::identity, &Expr::identity)) return value;
  return Expr(std::move(node));
}

}  // namespace fusescope::dfp
