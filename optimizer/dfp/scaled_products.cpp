#include "optimizer/dfp/scaled_products.h"

#include <algorithm>

#include "model/kernel/traversal.h"
#include "optimizer/dfp/constants.h"
#include "optimizer/dfp/expressions.h"
#include "optimizer/dfp/widening.h"

namespace fusescope::dfp {
namespace {

using kernel::Expr;
using kernel::Op;

/// So many products of two differences of bytes cannot overflow an int32.
constexpr std::int64_t longestIntegerSum = 1 << 15;

/// A factor that is dequantized with one scale for the whole sum. All is over the axes of the stage that it loads.
struct ScaledFactor {
  Expr value;
  Dequantized parts;
};

std::optional<ScaledFactor> asScaled(const Draft& draft, const Expr& factor, const Expr& sum, NodeId node) {
  const Expr load = loadIn(factor);
  if (load->op != Op::Load) return {};
  const Expr value = draft.throughViews(draft.whole(load->stage), node);
  const std::optional<Dequantized> parts = asDequantized(value);
  if (!parts) return {};
  if (factor->op == Op::Guard && (literalOf(factor->operands[1]) != 0 || (parts->scale && !isUniform(parts->scale))))
    return {};
  if (parts->scale && usesAny(at(parts->scale, load->indices), sum->variables)) return {};
  return {{value, *parts}};
}

/// The factor, reading `element` in place of its stage's. The new stage is one that its readers see through.
Expr reading(Draft& draft, const Expr& factor, const Expr& element, NodeId node) {
  const Expr load = loadIn(factor);
  const StageId id = draft.add(
      kernel::Stage{.type = element->type, .extents = draft.stage(load->stage).extents, .node = node, .body = element});
  draft.notes[id] = {.lowered = draft.whole(load->stage)};
  return paddedLike(factor, draft.schedule.program.load(id, load->indices), kernel::constant(element->type, 0));
}

}  // namespace

void factorOutScales(Draft& draft, StageId id) {
  const Expr sum = draft.stage(id).body;
  if (sum->type != ElementType::Float32 || sum->op != Op::Reduce || sum->combine != Op::Add) return;
  if (sum->operands[0]->op != Op::Mul || draft.stage(id).preferredOrder.empty()) return;
  const NodeId node = draft.stage(id).node;
  std::vector<Expr> factors = sum->operands[0]->operands;
  const std::array scaled{asScaled(draft, factors[0], sum, node), asScaled(draft, factors[1], sum, node)};
  const bool inIntegers =
      termCount(sum->variables) <= longestIntegerSum &&
      std::ranges::all_of(scaled, [](const auto& factor) { return factor && factor->parts.bytes->op == Op::Load; });

  Expr scales;
  for (auto&& [factor, found] : std::views::zip(factors, scaled)) {
    if (!found) continue;
    const auto& [bytes, zero, scale] = found->parts;
    if (!inIntegers && !(scale && loadsOnlyConstants(draft.schedule.program, found->value))) continue;
    if (scale) {
      const Expr own = at(scale, loadIn(factor)->indices);
      scales = scales ? scales * own : own;
    }
    const Expr steps =
        inIntegers ? cast(ElementType::Int32, bytes) - cast(ElementType::Int32, zero) : found->value->operands[0];
    factor = reading(draft, factor, steps, node);
  }
  const Expr plain = cast(ElementType::Float32, reduce(Op::Add, sum->variables, factors[0] * factors[1]));
  draft.stage(id).body = draft.notes[id].lowered = scales ? plain * scales : plain;
}

Expr sumIn(const Expr& body) {
  if (body->op == Op::Reduce) return body;
  return body->op == Op::Mul || body->op == Op::Cast ? sumIn(body->operands[0]) : Expr();
}

Expr withSum(const Expr& body, const Expr& sum) {
  if (body->op == Op::Reduce) return sum;
  Expr::Node node = *body;
  node.operands[0] = withSum(node.operands[0], sum);
  return Expr(std::move(node));
}

}  // namespace fusescope::dfp
