// Between one integer sum and the next, a quantized model scales, clips, divides, rounds, saturates and dequantizes.
// Where all of that starts from integers and has constant scales, it is one multiply-add and one clamp.
#include <algorithm>
#include <bit>
#include <cmath>
#include <map>
#include <unordered_map>

#include "model/kernel/traversal.h"
#include "optimizer/dfp/constants.h"
#include "optimizer/dfp/expressions.h"
#include "optimizer/dfp/passes.h"
#include "optimizer/dfp/widening.h"

namespace fusescope::dfp {
namespace {

using kernel::Expr;
using kernel::Op;

Expr single(double value) { return kernel::constant(ElementType::Float32, value); }

/// The literal that is an operation's second operand.
std::optional<double> literalBeside(const Expr& value, Op op) {
  return value->op == op && value->type == ElementType::Float32 ? literalOf(value->operands[1]) : std::nullopt;
}

bool isWhole(const Expr& value) {
  if (value->op == Op::Cast) return !isFloat(value->operands[0]->type);
  return value->op == Op::Round || (value->op == Op::Sub && asDequantized(value));
}

class Requantizer {
 public:
  explicit Requantizer(const kernel::Program& program) : m_program(program) {}

  Expr simplified(const Expr& value) {
    if (const auto known = m_done.find(value.identity()); known != m_done.end()) return known->second;
    Expr::Node node = *value;
    std::vector<const Expr::Node*> operands;
    operands.reserve(node.operands.size());
    for (Expr& operand : node.operands) operands.push_back((operand = simplified(operand)).identity());
    // Bytes that are read twice, as in x * Sigmoid(x), are written out twice. They are made one again.
    Expr& result = m_byContents[{node.op, node.type, operands, std::bit_cast<std::int64_t>(node.real), node.integer,
                                 node.stage, node.indices, node.bounds, node.combine, node.variables}];
    if (!result) {
      const Expr rebuilt(std::move(node));
      result = quantizing(rebuilt);
      if (!result) result = dequantizing(rebuilt);
      if (!result) result = pooling(rebuilt);
      if (!result) result = rebuilt;
    }
    return m_done[value.identity()] = result;
  }

 private:
  using Contents = std::tuple<Op, ElementType, std::vector<const Expr::Node*>, std::int64_t, std::int64_t, StageId,
                              kernel::Point, Extents, Op, std::vector<kernel::Variable>>;

  /// The steps that some bytes count from their zero point.
  struct Steps {
    Expr count;
    double zero = 0;
  };

  /// value / step, with the division done on its constants. Null unless it is made of scaled integers and constants.
  [[nodiscard]] Expr divided(const Expr& value, double step) const {
    if (const auto number = literalOf(value)) return single(*number / step);
    if (loadsOnlyConstants(m_program, value)) return value / step;
    if (value->op == Op::Mul && isWhole(value->operands[0]) && loadsOnlyConstants(m_program, value->operands[1])) {
      const Expr factor = divided(value->operands[1], step);
      return literalOf(factor) == 1 ? value->operands[0] : value->operands[0] * factor;
    }
    if (value->op == Op::Mul) {
      const Expr first = divided(value->operands[0], step);
      return first && divided(value->operands[1], 1) ? first * value->operands[1] : Expr();
    }
    if (value->op != Op::Add && value->op != Op::Sub && value->op != Op::Min && value->op != Op::Max) return {};
    const Expr a = divided(value->operands[0], step);
    const Expr b = a ? divided(value->operands[1], step) : Expr();
    return b ? apply(value->op, a, b) : Expr();
  }

  /// byte(min(max(round(x / step) + zero, least), greatest))
  Expr quantizing(const Expr& value) {
    if (value->op != Op::Cast || !isByte(value->type)) return {};
    const Expr& capped = value->operands[0];
    const auto top = literalBeside(capped, Op::Min);
    const auto bottom = top ? literalBeside(capped->operands[0], Op::Max) : std::nullopt;
    const auto limit = [&](Op combine) { return literalOf(identityOf(combine, value->type)); };
    if (!top || !bottom || top != limit(Op::Min) || bottom != limit(Op::Max)) return {};
    const Expr& level = capped->operands[0]->operands[0];
    const auto zero = literalBeside(level, Op::Add);
    if (!zero || *zero != std::clamp(std::trunc(*zero), *bottom, *top) || level->operands[0]->op != Op::Round)
      return {};
    const Expr& quotient = level->operands[0]->operands[0];
    const auto step = literalBeside(quotient, Op::Div);
    if (step && (*step <= 0 || !std::isfinite(*step))) return {};
    Expr steps = divided(step ? quotient->operands[0] : quotient, step.value_or(1));
    if (!steps) return {};

    const auto same = asDequantized(steps);
    if (same && !same->scale && same->bytes->type == value->type && literalOf(same->zero) == zero) return same->bytes;
    double least = *bottom - *zero;
    double greatest = *top - *zero;
    // A Relu or a Clip only narrows the range.
    for (; steps->op == Op::Min || steps->op == Op::Max; steps = Expr(steps->operands[0])) {
      const auto bound = literalOf(steps->operands[1]);
      if (!bound || std::isnan(*bound)) break;
      (steps->op == Op::Min ? greatest : least) = std::clamp(*bound, least, greatest);
    }
    if (least == 0) least = -0.0;  // LLVM makes two instructions of a maximum with +0
    const Expr count = apply(Op::Round, apply(Op::Min, apply(Op::Max, steps, single(least)), single(greatest)));
    Expr bytes = cast(value->type, count) + *zero;  // both wrap, and the sum is in range
    m_steps[bytes.identity()] = {count, *zero};     // `m_done` keeps the key alive
    return bytes;
  }

  /// Bytes that were just made need not be.
  [[nodiscard]] Expr dequantizing(const Expr& value) const {
    const auto parts = asDequantized(value);
    if (!parts || !parts->scale || !isFloat(value->type)) return {};
    const auto steps = m_steps.find(parts->bytes.identity());
    if (steps == m_steps.end() || literalOf(parts->zero) != steps->second.zero) return {};
    return steps->second.count * parts->scale;
  }

  /// The greatest of dequantized bytes is the greatest byte, dequantized.
  static Expr pooling(const Expr& value) {
    if (value->op != Op::Reduce || value->combine != Op::Max || !isFloat(value->type)) return {};
    const Expr& term = value->operands[0];
    if (term->op == Op::Guard && literalOf(term->operands[1]) != literalOf(identityOf(Op::Max, term->type))) return {};
    const auto parts = asDequantized(loadIn(term));
    const auto zero = parts ? literalOf(parts->zero) : std::nullopt;
    if (!parts || !zero || !parts->scale || literalOf(parts->scale).value_or(0) <= 0) return {};
    const Expr greatest =
        reduce(Op::Max, value->variables, paddedLike(term, parts->bytes, identityOf(Op::Max, parts->bytes->type)));
    return (cast(value->type, greatest) - *zero) * parts->scale;
  }

  const kernel::Program& m_program;
  std::unordered_map<const Expr::Node*, Expr> m_done;
  std::map<Contents, Expr> m_byContents;
  std::unordered_map<const Expr::Node*, Steps> m_steps;
};

}  // namespace

void simplifyRequantization(Draft& draft) {
  const auto simplify = [&](Expr& value) {
    bool hasBytes = false;
    forEachNode(value, [&](const Expr& node) { hasBytes = hasBytes || isByte(node->type); });
    if (hasBytes) value = Requantizer(draft.schedule.program).simplified(Expr(value));
  };
  for (Kernel& launch : draft.schedule.kernels) {
    if (launch.onGpu) continue;
    if (auto* work = std::get_if<Contraction>(&launch.work)) simplify(work->epilogue);
    if (auto* nest = std::get_if<LoopNest>(&launch.work)) {
      for (LoopNest::Member& member : nest->members) simplify(member.body);
    }
  }
}

}  // namespace fusescope::dfp
