#include "model/kernel/expr.h"

#include <array>
#include <limits>

#include "model/error.h"
#include "model/numeric.h"

namespace fusescope::kernel {
namespace {

void requireSameType(Op op, const Expr& a, const Expr& b) {
  if (a->type != b->type) throw badInput("cannot {} {} and {}", nameOf(op), nameOf(a->type), nameOf(b->type));
}

}  // namespace

std::string_view nameOf(Op op) {
  static constexpr std::array names{
      "constant", "position", "load", "cast",  "bitcast", "select",     "guard",       "reduce", "neg",  "abs",
      "not",      "sqrt",     "exp",  "log",   "tanh",    "erf",        "asin",        "acos",   "atan", "sin",
      "cos",      "floor",    "ceil", "round", "add",     "sub",        "mul",         "div",    "rem",  "pow",
      "min",      "max",      "and",  "or",    "xor",     "shift_left", "shift_right", "equal",  "less", "less_equal"};
  static_assert(names.size() == std::to_underlying(Op::LessEqual) + 1);
  return names[std::to_underlying(op)];
}

Expr constant(ElementType type, double value) {
  return isFloat(type) ? Expr({.type = type, .real = value}) : integerConstant(type, truncated(value));
}

Expr integerConstant(ElementType type, std::int64_t value) {
  return isFloat(type) ? Expr({.type = type, .real = static_cast<double>(value)})
                       : Expr({.type = type, .integer = value});
}

Expr identityOf(Op combine, ElementType type) {
  if (combine == Op::Add || combine == Op::Mul) return integerConstant(type, combine == Op::Mul ? 1 : 0);
  const bool least = combine == Op::Max;
  if (isFloat(type)) return constant(type, std::numeric_limits<double>::infinity() * (least ? -1 : 1));
  const std::int64_t bits = type == ElementType::Bool ? 1 : (8 * byteSize(type)) - (isSignedInteger(type) ? 1 : 0);
  const auto greatest = static_cast<std::int64_t>(~std::uint64_t{0} >> (64 - bits));
  if (!least) return integerConstant(type, greatest);
  return integerConstant(type, isSignedInteger(type) ? -greatest - 1 : 0);
}

Expr position(const Index& index) {
  if (index.isConstant()) return integerConstant(ElementType::Int64, index.constant());
  return Expr({.op = Op::Position, .type = ElementType::Int64, .indices = {index}});
}

Expr load(StageId stage, ElementType type, Point point) {
  return Expr({.op = Op::Load, .type = type, .stage = stage, .indices = std::move(point)});
}

Expr cast(ElementType type, const Expr& value) {
  return value->type == type ? value : Expr({.op = Op::Cast, .type = type, .operands = {value}});
}

Expr bitcast(ElementType type, const Expr& value) {
  return value->type == type ? value : Expr({.op = Op::Bitcast, .type = type, .operands = {value}});
}

Expr select(const Expr& condition, const Expr& ifTrue, const Expr& ifFalse) {
  requireSameType(Op::Select, ifTrue, ifFalse);
  return Expr(
      {.op = Op::Select, .type = ifTrue->type, .operands = {cast(ElementType::Bool, condition), ifTrue, ifFalse}});
}

Expr guard(const Point& indices, const Extents& bounds, const Expr& inside, const Expr& outside) {
  requireSameType(Op::Guard, inside, outside);
  Expr::Node node{.op = Op::Guard, .type = inside->type, .operands = {inside, outside}};
  for (std::size_t i = 0; i < indices.size(); ++i) {
    const Interval range = indices[i].range();
    if (range.last < 0 || range.first >= bounds[i] || bounds[i] == 0) return outside;
    if (range.first >= 0 && range.last < bounds[i]) continue;
    node.indices.push_back(indices[i]);
    node.bounds.push_back(bounds[i]);
  }
  return node.indices.empty() ? inside : Expr(std::move(node));
}

Expr reduce(Op combine, const std::vector<Variable>& variables, const Expr& value) {
  Expr::Node node{.op = Op::Reduce, .type = value->type, .operands = {value}, .combine = combine};
  for (const Variable variable : variables) {
    if (variable.extent == 0) return identityOf(combine, value->type);
    if (variable.extent > 1) node.variables.push_back(variable);  // one of extent 1 is already 0 in every index
  }
  return node.variables.empty() ? value : Expr(std::move(node));
}

Expr apply(Op op, const Expr& a) { return Expr({.op = op, .type = a->type, .operands = {a}}); }

Expr apply(Op op, const Expr& a, const Expr& b) {
  requireSameType(op, a, b);
  return Expr({.op = op, .type = op >= Op::Equal ? ElementType::Bool : a->type, .operands = {a, b}});
}

std::string toString(const Expr& expr) {
  const auto ofIndex = [](const Index& index) { return index.toString(); };
  const std::string operands = joined(expr->operands, ", ", [](const Expr& operand) { return toString(operand); });
  switch (expr->op) {
    case Op::Constant: return isFloat(expr->type) ? formatted("{:g}", expr->real) : std::to_string(expr->integer);
    case Op::Position: return expr->indices[0].toString();
    case Op::Load: return formatted("t{}[{}]", expr->stage, joined(expr->indices, ", ", ofIndex));
    case Op::Cast: return formatted("{}({})", nameOf(expr->type), operands);
    case Op::Guard:
      return formatted("guard([{}] in {}, {})", joined(expr->indices, ", ", ofIndex), fusescope::toString(expr->bounds),
                       operands);
    case Op::Reduce: {
      const auto ofVariable = [](Variable v) { return formatted("{} < {}", Index(v).toString(), v.extent); };
      return formatted("{}[{}]({})", nameOf(expr->combine), joined(expr->variables, ", ", ofVariable), operands);
    }
    default: return formatted("{}({})", nameOf(expr->op), operands);
  }
}

}  // namespace fusescope::kernel
