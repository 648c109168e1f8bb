// Element-wise functions of several tensors, which broadcast.

#include <algorithm>

#include "model/ops/operator.h"

namespace fusescope::ops {
namespace {

using kernel::cast;
using kernel::constant;
using kernel::select;

/// Before opset 7, `axis` says which axis of the first input the second one's first lines up with. This is how many
/// axes then follow its last.
int axesAfterSecondInput(const Call& call) {
  const auto* axis = call.opset() < 7 ? call.find<std::int64_t>("axis") : nullptr;
  if (!axis || productOf(call.shape(1)) == 1) return 0;
  const int after = call.rank(0) - call.axis(*axis, call.rank(0)) - call.rank(1);
  call.require(after >= 0, "its second input does not fit from axis {} on", *axis);
  return after;
}

Expr secondInput(Builder& b) {
  Point at = b.axes();
  at.resize(at.size() - axesAfterSecondInput(b));
  return b.inputBroadcast(1, at);
}

void inferBroadcast(Inference& call) {
  if (const int after = axesAfterSecondInput(call); after > 0) {
    call.requireBroadcastsTo(1, Shape(call.shape(0).begin(), call.shape(0).end() - after));
    sameShapeAsInput(call);
    return;
  }
  Shape shape = call.shape(0);
  for (std::size_t slot = 1; slot < call.inputCount(); ++slot) shape = call.broadcastShapes(shape, call.shape(slot));
  call.setShape(std::move(shape));
}

/// The inputs from `first` on must be of one type.
template <std::size_t first = 0>
void inferAlike(Inference& call) {
  for (std::size_t slot = first + 1; slot < call.inputCount(); ++slot) {
    const ElementType a = call.element(first);
    const ElementType b = call.element(slot);
    call.require(a == b || a == ElementType::Unknown || b == ElementType::Unknown, "it mixes {} and {}", nameOf(a),
                 nameOf(b));
  }
  inferBroadcast(call);
}

/// Applies `rule` at each place of inputs that are as long as the result, or have one element.
Dims followEach(const Inference& call, const std::function<Dim(std::span<const Dim>)>& rule) {
  const auto count = static_cast<std::size_t>(call.resultCount().number().value_or(0));
  std::vector<std::vector<Dim>> inputs;
  for (std::size_t slot = 0; slot < call.inputCount(); ++slot) {
    const bool exact = !isFloat(call.element(slot)) && call.element(slot) != ElementType::UInt64;
    auto dims = exact ? call.dims(slot) : std::nullopt;
    if (!dims || (dims->size() != count && dims->size() != 1)) return std::nullopt;
    inputs.push_back(*std::move(dims));
  }
  std::vector<Dim> results;
  std::vector<Dim> operands(inputs.size());
  for (std::size_t i = 0; i < count; ++i) {
    std::ranges::transform(inputs, operands.begin(), [&](const auto& input) { return input[i % input.size()]; });
    results.push_back(rule(operands));
  }
  return results;
}

using SizeRule = Dim (*)(const Dim&, const Dim&);
using PairFormula = Expr (*)(const Call&, const Expr&, const Expr&);

std::function<Dims(const Inference&)> followFolding(SizeRule rule) {
  if (!rule) return nullptr;
  return [rule](const Inference& call) {
    return followEach(call, [&](std::span<const Dim> x) { return std::ranges::fold_left(x.subspan(1), x[0], rule); });
  };
}

Operator binary(std::string_view name, PairFormula formula, SizeRule rule = nullptr,
                ElementType (*element)(const Call&) = nullptr) {
  const auto lower = [formula](Builder& b) {
    b.require(b.inputCount() == 2, "it takes two inputs");
    const Expr left = b.inputBroadcast(0, b.axes());
    b.result(formula(b, left, secondInput(b)));
  };
  return {.name = name,
          .infer = inferAlike<>,
          .lower = lower,
          .element = element,
          .follow = followFolding(rule),
          .harmless = {"broadcast"}};
}

/// As a balanced tree, whose depth stays small however many inputs there are.
Expr combineInputs(Builder& b, Op op, std::size_t first, std::size_t count) {
  if (count == 1) return b.inputBroadcast(first, b.axes());
  const Expr front = combineInputs(b, op, first, (count + 1) / 2);
  return apply(op, front, combineInputs(b, op, first + ((count + 1) / 2), count / 2));
}

Operator variadic(std::string_view name, Op op, SizeRule rule = nullptr) {
  return {.name = name,
          .infer = inferAlike<>,
          .lower = [op](Builder& b) { b.result(combineInputs(b, op, 0, b.inputCount())); },
          .follow = followFolding(rule)};
}

void lowerMean(Builder& b) {
  b.result(combineInputs(b, Op::Add, 0, b.inputCount()) / static_cast<double>(b.inputCount()));
}

template <Op op>
Expr inOrder(const Call& /*call*/, const Expr& a, const Expr& b) {
  return apply(op, a, b);
}

template <Op op>
Expr swapped(const Call& /*call*/, const Expr& a, const Expr& b) {
  return apply(op, b, a);
}

template <Op op>
Expr bitwise(const Call& call, const Expr& a, const Expr& b) {
  call.require(!isFloat(a->type), "it does not take floats");
  return apply(op, a, b);
}

Expr bitShift(const Call& call, const Expr& a, const Expr& b) {
  const std::string direction = call.text("direction", "");
  call.require(direction == "LEFT" || direction == "RIGHT", "there is no direction '{}'", direction);
  call.require(!isFloat(a->type) && !isSignedInteger(a->type), "it takes unsigned integers, not {}", nameOf(a->type));
  return apply(direction == "LEFT" ? Op::ShiftLeft : Op::ShiftRight, a, b);
}

void lowerNot(Builder& b) {
  b.require(!isFloat(b.element(0)), "it does not take floats");
  b.result(apply(Op::Not, b.input(0, b.axes())));
}

/// Without `fmod`, the result has the divisor's sign.
Expr modulo(const Call& call, const Expr& a, const Expr& b) {
  const Expr rest = apply(Op::Rem, a, b);
  if (call.flag("fmod")) return rest;
  const Expr zero = constant(a->type, 0);
  const Expr signsDiffer = apply(Op::Xor, apply(Op::Less, rest, zero), apply(Op::Less, b, zero));
  return select(apply(Op::And, signsDiffer, apply(Op::Not, apply(Op::Equal, rest, zero))), rest + b, rest);
}

Expr power(const Expr& base, const Expr& exponent) {
  if (exponent->op == Op::Constant) {
    const double value = isFloat(exponent->type) ? exponent->real : static_cast<double>(exponent->integer);
    if (value == 1) return base;
    if (value == 2) return base * base;
    if (value == 3) return base * base * base;
    if (value == 0.5 && isFloat(base->type)) return apply(Op::Sqrt, base);
    if (value == -1 && isFloat(base->type)) return 1 / base;
  }
  const ElementType type = isFloat(base->type) ? base->type : ElementType::Float64;
  return apply(Op::Pow, cast(type, base), cast(type, exponent));
}

void lowerPow(Builder& b) {
  const Expr base = widened(b.inputBroadcast(0, b.axes()));
  b.result(power(base, secondInput(b)));
}

/// Before opset 7, a list of slopes has one for each channel.
bool hasChannelSlopes(const Call& call) { return call.opset() < 7 && call.rank(1) == 1 && call.rank(0) >= 2; }

void inferPRelu(Inference& call) {
  call.requireBroadcastsTo(1, hasChannelSlopes(call) ? Shape{call.shape(0)[1]} : call.shape(0));
  sameShapeAsInput(call);
}

void lowerPRelu(Builder& b) {
  const Point at = b.axes();
  const Expr x = b.input(0, at);
  b.result(select(apply(Op::Less, x, constant(x->type, 0)),
                  x * b.inputBroadcast(1, hasChannelSlopes(b) ? Point{at[1]} : at), x));
}

void lowerWhere(Builder& b) {
  const Point at = b.axes();
  const Expr condition = b.inputBroadcast(0, at);
  const Expr ifTrue = b.inputBroadcast(1, at);
  b.result(select(condition, ifTrue, b.inputBroadcast(2, at)));
}

Dims followWhere(const Inference& call) {
  call.require(call.inputCount() == 3, "it takes three inputs");
  return followEach(call, [](std::span<const Dim> x) {
    if (x[0].number()) return x[0] == 0 ? x[2] : x[1];
    return x[1] == x[2] ? x[1] : Dim();
  });
}

/// 1, 0, or unknown.
Dim truthOf(bool sureToHold, bool sureNotTo) {
  if (sureToHold) return 1;
  return sureNotTo ? Dim(0) : Dim();
}

Dim sizeLess(const Dim& a, const Dim& b) { return truthOf(b.isAtLeast(a + 1), a.isAtLeast(b)); }

/// Dim rounds down and ONNX cuts toward zero, which agree where nothing is negative.
Dim sizeQuotient(const Dim& a, const Dim& b) { return a.isAtLeast(0) && b.isAtLeast(0) ? a / b : Dim(); }

Dims followNot(const Inference& call) {
  return followEach(call, [](std::span<const Dim> x) { return 1 - x[0]; });
}

}  // namespace

Operators arithmeticOperators() {
  using D = const Dim&;
  return {
      binary("Add", inOrder<Op::Add>, [](D a, D b) { return a + b; }),
      binary("Sub", inOrder<Op::Sub>, [](D a, D b) { return a - b; }),
      binary("Mul", inOrder<Op::Mul>, [](D a, D b) { return a * b; }),
      binary("Div", inOrder<Op::Div>, sizeQuotient),
      binary("Mod", modulo, [](D a, D b) { return a - (sizeQuotient(a, b) * b); }),
      binary("And", bitwise<Op::And>),
      binary("Or", bitwise<Op::Or>),
      binary("Xor", bitwise<Op::Xor>),
      binary("BitShift", bitShift),
      binary("BitwiseAnd", bitwise<Op::And>),
      binary("BitwiseOr", bitwise<Op::Or>),
      binary("BitwiseXor", bitwise<Op::Xor>),
      binary(
          "Equal", inOrder<Op::Equal>,
          [](D a, D b) { return truthOf(a == b, sizeLess(a, b) == 1 || sizeLess(b, a) == 1); }, givesBool),
      binary("Less", inOrder<Op::Less>, sizeLess, givesBool),
      binary(
          "Greater", swapped<Op::Less>, [](D a, D b) { return sizeLess(b, a); }, givesBool),
      binary(
          "LessOrEqual", inOrder<Op::LessEqual>, [](D a, D b) { return 1 - sizeLess(b, a); }, givesBool),
      binary(
          "GreaterOrEqual", swapped<Op::LessEqual>, [](D a, D b) { return 1 - sizeLess(a, b); }, givesBool),
      variadic("Sum", Op::Add),
      variadic("Min", Op::Min, Dim::min),
      variadic("Max", Op::Max, Dim::max),
      {.name = "PRelu", .infer = inferPRelu, .lower = lowerPRelu},
      {.name = "Mean", .infer = inferAlike<>, .lower = lowerMean},
      {.name = "Pow", .infer = inferBroadcast, .lower = lowerPow, .harmless = {"broadcast"}},
      {.name = "Not", .infer = sameShapeAsInput, .lower = lowerNot, .follow = followNot},
      {.name = "BitwiseNot", .infer = sameShapeAsInput, .lower = lowerNot},
      {.name = "Where",
       .infer = inferAlike<1>,
       .lower = lowerWhere,
       .element = [](const Call& call) { return call.element(1); },
       .follow = followWhere},
  };
}

}  // namespace fusescope::ops
