// Random numbers. Each is a hash of the node's seed and the element's position, so every run and every back end draws
// the same ones, in any order.

#include <bit>
#include <numbers>

#include "model/ops/extremes.h"
#include "model/ops/operator.h"

namespace fusescope::ops {
namespace {

/// From the attribute, or else from the node's place in the original file.
std::uint64_t seedOf(const Call& call) {
  std::uint64_t hash = 0xcbf29ce484222325;
  const auto absorb = [&](std::uint32_t word) { hash = (hash ^ word) * 0x100000001b3; };
  // Dropout's is an integer, and the others' a float.
  if (const AttributeValue* seed = call.consult("seed")) {
    absorb(std::holds_alternative<float>(*seed) ? std::bit_cast<std::uint32_t>(std::get<float>(*seed))
                                                : static_cast<std::uint32_t>(call.integer("seed")));
  } else if (!call.node().origins.empty()) {
    for (const int step : call.node().origins[0].steps) absorb(~static_cast<std::uint32_t>(step));
  }
  return hash;
}

/// Draw number `count` of the generator SplitMix64, as a float in [0, 1) that is at least as wide as `type`.
Expr uniformDraw(const Call& call, const Index& count, ElementType type) {
  using enum ElementType;
  const auto word = [](std::uint64_t bits) { return kernel::integerConstant(UInt64, static_cast<std::int64_t>(bits)); };
  const auto shifted = [&](const Expr& x, int bits) { return apply(Op::ShiftRight, x, word(bits)); };
  Expr state = (kernel::cast(UInt64, kernel::position(count)) * word(0x9e3779b97f4a7c15)) + word(seedOf(call));
  state = apply(Op::Xor, state, shifted(state, 30)) * word(0xbf58476d1ce4e5b9);
  state = apply(Op::Xor, state, shifted(state, 27)) * word(0x94d049bb133111eb);
  if (type == Float64) return kernel::cast(Float64, shifted(state, 11)) * 0x1p-53;
  return kernel::cast(Float32, kernel::cast(Int32, shifted(state, 40))) * 0x1p-24;
}

Index elementNumber(const Builder& b) { return kernel::flatten(b.axes(), b.resultExtents()); }

ElementType floatResultType(const Builder& b) {
  const ElementType type = b.resultType().element;
  b.require(isFloat(type), "it gives floats, not {}", nameOf(type));
  return type;
}

void lowerUniform(Builder& b) {
  const double low = b.real("low", 0);
  b.result((uniformDraw(b, elementNumber(b), floatResultType(b)) * (b.real("high", 1) - low)) + low);
}

/// Box and Muller's transform of two uniform draws.
void lowerNormal(Builder& b) {
  const auto draw = [&](int which) { return uniformDraw(b, (elementNumber(b) * 2) + which, floatResultType(b)); };
  const Expr radius = apply(Op::Sqrt, apply(Op::Log, 1 - draw(0)) * -2);
  b.result((radius * apply(Op::Cos, draw(1) * (2 * std::numbers::pi)) * b.real("scale", 1)) + b.real("mean", 0));
}

void lowerBernoulli(Builder& b) {
  requireFloats(b);
  b.result(apply(Op::Less, uniformDraw(b, elementNumber(b), b.element(0)), widened(b.input(0, b.axes()))));
}

void inferMultinomial(Inference& call) {
  call.require(call.shape(0, 2)[1] != 0, "it has no classes");
  call.setShape({call.shape(0)[0], call.integer("sample_size", 1)});
}

/// With Gumbel noise added, each class has the greatest logit as often as it should be drawn.
void lowerMultinomial(Builder& b) {
  requireFloats(b);
  const Extents extents{b.extents(0)[0], b.resultExtents()[1], b.extents(0)[1]};
  const Point at = axesOf(extents);
  const Expr draw = uniformDraw(b, kernel::flatten(at, extents), b.element(0));
  const Expr noisy = widened(b.input(0, {at[0], at[2]})) - apply(Op::Log, -apply(Op::Log, draw));
  b.result(positionOfExtreme(b, b.stage(extents, noisy), 2, Op::Max, false));
}

void inferDropout(Inference& call) {
  call.setShape(call.shape(0));
  call.setShape(call.shape(0), 1);
  if (call.opset() >= 10) call.setElement(ElementType::Bool, 1);
}

void lowerDropout(Builder& b) {
  const Expr x = b.input(0, b.axes());
  if (!b.has(2) || b.numbers(2) == Extents{0}) {
    b.result(x);
    b.result(kernel::constant(ElementType::Bool, 1), 1);
    return;
  }
  requireFloats(b);
  const Expr draw = uniformDraw(b, elementNumber(b), x->type);
  const Expr zero = kernel::constant(draw->type, 0);
  const Expr ratio = kernel::select(b.scalar(2), b.has(1) ? kernel::cast(draw->type, b.scalar(1)) : zero + 0.5, zero);
  const Expr kept = apply(Op::LessEqual, ratio, draw);
  b.result(kernel::select(kept, widened(x) / (1 - ratio), zero));
  b.result(kept, 1);
}

/// The type that `dtype` names, or else this one; if that is unknown, the input's.
template <ElementType otherwise>
ElementType drawnType(const Call& call) {
  return typeAttribute(call, "dtype", otherwise == ElementType::Unknown ? call.element(0) : otherwise);
}

void inferStatedShape(Inference& call) { call.setShape(shapeOf(call.integers("shape"))); }

}  // namespace

Operators randomOperators() {
  using enum ElementType;
  return {
      {.name = "RandomUniform", .infer = inferStatedShape, .lower = lowerUniform, .element = drawnType<Float32>},
      {.name = "RandomNormal", .infer = inferStatedShape, .lower = lowerNormal, .element = drawnType<Float32>},
      {.name = "RandomUniformLike", .infer = sameShapeAsInput, .lower = lowerUniform, .element = drawnType<Unknown>},
      {.name = "RandomNormalLike", .infer = sameShapeAsInput, .lower = lowerNormal, .element = drawnType<Unknown>},
      {.name = "Bernoulli", .infer = sameShapeAsInput, .lower = lowerBernoulli, .element = drawnType<Unknown>},
      {.name = "Multinomial", .infer = inferMultinomial, .lower = lowerMultinomial, .element = drawnType<Int32>},
      {.name = "Dropout",
       .infer = inferDropout,
       .lower = lowerDropout,
       .harmless = {"ratio", "seed", "is_test"},
       .note = "Drops elements only where its `training_mode` input is true"},
  };
}

}  // namespace fusescope::ops
