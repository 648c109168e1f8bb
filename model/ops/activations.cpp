// Element-wise functions of one tensor.

#include <limits>
#include <numbers>

#include "model/ops/operator.h"

namespace fusescope::ops {
namespace {

using kernel::cast;
using kernel::constant;
using kernel::select;
using Formula = Expr (*)(const Call&, const Expr&);

constexpr double infinity = std::numeric_limits<double>::infinity();

Operator ofAnyNumber(std::string_view name, Formula formula, ElementType (*element)(const Call&) = nullptr) {
  return {.name = name,
          .infer = sameShapeAsInput,
          .lower = [formula](Builder& b) { b.result(formula(b, widened(b.input(0, b.axes())))); },
          .element = element};
}

Operator ofFloats(std::string_view name, Formula formula, ElementType (*element)(const Call&) = nullptr) {
  Operator op = ofAnyNumber(name, formula, element);
  op.lower = [lower = op.lower](Builder& b) {
    requireFloats(b);
    lower(b);
  };
  return op;
}

template <Op op>
Expr primitive(const Call& /*call*/, const Expr& x) {
  return apply(op, x);
}

Expr isBelow(const Expr& x, double limit) { return apply(Op::Less, x, constant(x->type, limit)); }
Expr isAbove(const Expr& x, double limit) { return apply(Op::Less, constant(x->type, limit), x); }
Expr zeroLike(const Expr& x) { return constant(x->type, 0); }
Expr exp(const Expr& x) { return apply(Op::Exp, x); }
Expr log(const Expr& x) { return apply(Op::Log, x); }
Expr sqrt(const Expr& x) { return apply(Op::Sqrt, x); }

Expr elu(const Expr& x, double alpha) { return select(isBelow(x, 0), (exp(x) - 1) * alpha, x); }

Expr gelu(const Call& call, const Expr& x) {
  using namespace std::numbers;
  const std::string approximate = call.text("approximate", "none");
  call.require(approximate == "none" || approximate == "tanh", "there is no approximation '{}'", approximate);
  if (approximate == "none") return x * 0.5 * (apply(Op::Erf, x * (1 / sqrt2)) + 1);
  return x * 0.5 * (apply(Op::Tanh, (x + (x * x * x * 0.044715)) * (sqrt2 * inv_sqrtpi)) + 1);
}

Expr sign(const Call& /*call*/, const Expr& x) {
  return select(isAbove(x, 0), constant(x->type, 1), select(isBelow(x, 0), -constant(x->type, 1), x));
}

Expr asinh(const Call& /*call*/, const Expr& x) {
  const Expr magnitude = log(apply(Op::Abs, x) + sqrt((x * x) + 1));
  return select(isBelow(x, 0), -magnitude, magnitude);
}

Expr isInfinite(const Call& call, const Expr& x) {
  const auto is = [&](std::string_view attribute, double value) {
    return call.flag(attribute, true) ? apply(Op::Equal, x, constant(x->type, value)) : constant(ElementType::Bool, 0);
  };
  return apply(Op::Or, is("detect_negative", -infinity), is("detect_positive", infinity));
}

Expr shrink(const Call& call, const Expr& x) {
  const Expr real = isFloat(x->type) ? x : cast(ElementType::Float64, x);
  const double bias = call.real("bias", 0);
  const double limit = call.real("lambd", 0.5);
  return select(isBelow(real, -limit), real + bias, select(isAbove(real, limit), real - bias, zeroLike(real)));
}

/// The limits are attributes before opset 11, and inputs from then on.
void lowerClip(Builder& b) {
  Expr x = b.input(0, b.axes());
  const auto limit = [&](Op op, std::string_view attribute, std::size_t slot) {
    if (b.has(slot)) x = apply(op, x, b.scalar(slot));
    if (const auto* value = b.find<float>(attribute)) x = apply(op, x, constant(x->type, *value));
  };
  limit(Op::Max, "min", 1);
  limit(Op::Min, "max", 2);
  b.result(x);
}

}  // namespace

Operators activationOperators() {
  using X = const Expr&;
  using C = const Call&;
  return {
      ofAnyNumber("Abs", primitive<Op::Abs>),
      ofAnyNumber("Neg", primitive<Op::Neg>),
      ofAnyNumber("Sign", sign),
      ofAnyNumber("Relu", [](C, X x) { return maxOf(x, 0); }),
      ofAnyNumber("Shrink", shrink),
      ofFloats("Sqrt", primitive<Op::Sqrt>),
      ofFloats("Exp", primitive<Op::Exp>),
      ofFloats("Log", primitive<Op::Log>),
      ofFloats("Tanh", primitive<Op::Tanh>),
      ofFloats("Erf", primitive<Op::Erf>),
      ofFloats("Sin", primitive<Op::Sin>),
      ofFloats("Cos", primitive<Op::Cos>),
      ofFloats("Asin", primitive<Op::Asin>),
      ofFloats("Acos", primitive<Op::Acos>),
      ofFloats("Atan", primitive<Op::Atan>),
      ofFloats("Floor", primitive<Op::Floor>),
      ofFloats("Ceil", primitive<Op::Ceil>),
      ofFloats("Round", primitive<Op::Round>),
      ofFloats("Reciprocal", [](C, X x) { return 1 / x; }),
      ofFloats("Tan", [](C, X x) { return apply(Op::Sin, x) / apply(Op::Cos, x); }),
      ofFloats("Sinh", [](C, X x) { return apply(Op::Tanh, x) * (exp(x) + exp(-x)) * 0.5; }),
      ofFloats("Cosh", [](C, X x) { return (exp(x) + exp(-x)) * 0.5; }),
      ofFloats("Asinh", asinh),
      ofFloats("Acosh", [](C, X x) { return log(x + (sqrt(x - 1) * sqrt(x + 1))); }),
      ofFloats("Atanh", [](C, X x) { return log((x + 1) / (1 - x)) * 0.5; }),
      ofFloats(
          "IsNaN", [](C, X x) { return isNan(x); }, givesBool),
      ofFloats("IsInf", isInfinite, givesBool),
      ofFloats("Sigmoid", [](C, X x) { return sigmoid(x); }),
      ofFloats("Swish", [](C c, X x) { return x * sigmoid(x * c.real("alpha", 1)); }),
      ofFloats("HardSigmoid", [](C c, X x) { return hardSigmoid(x, c.real("alpha", 0.2), c.real("beta", 0.5)); }),
      ofFloats("HardSwish", [](C, X x) { return x * hardSigmoid(x, 1.0 / 6, 0.5); }),
      ofFloats("LeakyRelu", [](C c, X x) { return select(isBelow(x, 0), x * c.real("alpha", 0.01), x); }),
      ofFloats("ThresholdedRelu", [](C c, X x) { return select(isAbove(x, c.real("alpha", 1)), x, zeroLike(x)); }),
      ofFloats("Elu", [](C c, X x) { return elu(x, c.real("alpha", 1)); }),
      ofFloats("Celu", [](C c, X x) { return elu(x / c.real("alpha", 1), 1) * c.real("alpha", 1); }),
      ofFloats(
          "Selu",
          [](C c, X x) { return elu(x, c.real("alpha", 1.6732632423543772)) * c.real("gamma", 1.0507009873554805); }),
      ofFloats("Softplus", [](C, X x) { return softplus(x); }),
      ofFloats("Softsign", [](C, X x) { return softsign(x); }),
      ofFloats("Mish", [](C, X x) { return x * apply(Op::Tanh, softplus(x)); }),
      ofFloats("Gelu", gelu),
      {.name = "Clip", .infer = sameShapeAsInput, .lower = lowerClip},
  };
}

}  // namespace fusescope::ops
