// Operators that make a tensor from shapes and attributes.

#include <algorithm>
#include <cmath>

#include "model/numeric.h"
#include "model/ops/operator.h"

namespace fusescope::ops {
namespace {

/// The sizes from `start` to `end`, which are clamped as in Python.
Shape shapeRange(const Call& call) {
  const Shape& shape = call.shape(0);
  const std::int64_t rank = call.rank(0);
  const auto place = [&](std::int64_t bound) {
    return std::clamp<std::int64_t>(bound < 0 ? bound + rank : bound, 0, rank);
  };
  const std::int64_t start = place(call.integer("start", 0));
  return {shape.begin() + start, shape.begin() + std::max(start, place(call.integer("end", rank)))};
}

Tensor fillerOf(const Call& call) {
  const auto* value = call.find<Tensor>("value");
  call.require(!value || value->size() == 1, "its value must have one element");
  return value ? *value : Tensor::filled(ElementType::Float32, {}, {});
}

void inferConstantOfShape(Inference& call) {
  if (auto shape = call.dims(0)) call.setShape(*std::move(shape));
}

void lowerConstantOfShape(Builder& b) {
  const Tensor filler = fillerOf(b);
  const ElementType type = filler.type();
  b.result(isFloat(type) ? kernel::constant(type, filler.toDoubles()[0])
                         : kernel::integerConstant(type, filler.toIntegers()[0]));
}

Dim rangeLength(const Call& call) {
  if (isFloat(call.element(0))) {
    const auto real = [&](std::size_t slot) { return call.reals(slot).value_or(std::vector<double>{NAN}).at(0); };
    const double length = std::ceil((real(1) - real(0)) / real(2));
    return std::isfinite(length) ? Dim(std::max<std::int64_t>(truncated(length), 0)) : Dim();
  }
  const auto size = [&](std::size_t slot) { return call.dims(slot).value_or(Shape(1)).at(0); };
  call.require(size(2) != 0, "its step is 0");
  return Dim::max(0 - ((size(0) - size(1)) / size(2)), 0);  // rounds up
}

void inferRange(Inference& call) {
  for (std::size_t slot = 0; slot < 3; ++slot)
    call.require(!differ(productOf(call.shape(slot)), 1), "it takes scalars");
  call.setShape({rangeLength(call)});
}

void lowerRange(Builder& b) {
  const Expr start = widened(b.scalar(0));
  b.result(start + (kernel::cast(start->type, kernel::position(b.axes()[0])) * widened(b.scalar(2))));
}

void lowerEyeLike(Builder& b) {
  b.require(b.rank(0) == 2, "it takes a matrix");
  const Point at = b.axes();
  b.result(apply(Op::Equal, kernel::position(at[1] - at[0]),
                 kernel::integerConstant(ElementType::Int64, b.integer("k", 0))));
}

}  // namespace

Tensor constantOf(const Call& call) {
  if (const auto* tensor = call.find<Tensor>("value")) return *tensor;
  if (const auto* real = call.find<float>("value_float")) return Tensor::ofFloats({}, {real, 1});
  if (const auto* integer = call.find<std::int64_t>("value_int")) return Tensor::ofIntegers({}, {integer, 1});
  if (const auto* reals = call.find<std::vector<float>>("value_floats"))
    return Tensor::ofFloats({std::ssize(*reals)}, *reals);
  if (const auto* integers = call.find<Extents>("value_ints"))
    return Tensor::ofIntegers({std::ssize(*integers)}, *integers);
  if (const auto* text = call.find<std::string>("value_string")) return Tensor::ofStrings({}, {text, 1});
  if (const auto* texts = call.find<std::vector<std::string>>("value_strings"))
    return Tensor::ofStrings({std::ssize(*texts)}, *texts);
  return {};
}

Operators generatorOperators() {
  using I = Inference;
  return {
      {.name = "Constant",
       .infer =
           [](I& call) {
             if (const Tensor tensor = constantOf(call); tensor.type() != ElementType::Unknown)
               call.setShape(shapeOf(tensor.extents()));
           },
       .element = [](const Call& call) { return constantOf(call).type(); }},
      {.name = "Shape",
       .infer = [](I& call) { call.setShape({std::ssize(shapeRange(call))}); },
       .element = givesInt64,
       .follow = shapeRange},
      {.name = "Size",
       .infer = [](I& call) { call.setShape({}); },
       .element = givesInt64,
       .follow = [](const I& call) { return Shape{productOf(call.shape(0))}; }},
      {.name = "ConstantOfShape",
       .infer = inferConstantOfShape,
       .lower = lowerConstantOfShape,
       .shaping = {0},
       .element = [](const Call& call) { return fillerOf(call).type(); }},
      {.name = "Range", .infer = inferRange, .lower = lowerRange, .shaping = {0, 1, 2}, .harmless = {"stash_type"}},
      {.name = "EyeLike",
       .infer = sameShapeAsInput,
       .lower = lowerEyeLike,
       .element = [](const Call& call) { return typeAttribute(call, "dtype", call.element(0)); }},
  };
}

}  // namespace fusescope::ops
