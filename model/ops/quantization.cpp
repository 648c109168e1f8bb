// ONNX's operators on quantized tensors.

#include <ranges>

#include "model/narrow.h"
#include "model/numeric.h"
#include "model/ops/composition.h"
#include "model/ops/microsoft/families.h"
#include "model/ops/quantized.h"

namespace fusescope::ops {
namespace {

constexpr std::size_t scaleSlot = 1;
constexpr std::size_t zeroPointSlot = 2;

/// The scale or the zero point of an element: one for all, one for each place along the axis, or one for each block.
Expr linearParameter(Builder& b, std::size_t slot, Point at) {
  const std::int64_t listed = b.integer("axis", 1);
  const std::int64_t block = b.integer("block_size", 0);
  if (!b.has(slot) || elementCount(b.extents(slot)) == 1) return parameterAt(b, slot, at);
  const int axis = b.axis(listed, b.rank(0));
  Extents extents = b.extents(0);
  if (block <= 0) {
    b.requireShape(slot, {extents[axis]});
    return realParameter(b, slot, {at[axis]});
  }
  extents[axis] = ((extents[axis] - 1) / block) + 1;
  b.requireShape(slot, shapeOf(extents));
  at[axis] = at[axis] / block;
  return realParameter(b, slot, at);
}

ElementType statedTypeOr(const Call& call, std::string_view attribute, ElementType otherwise) {
  return call.integer(attribute, 0) != 0 ? typeAttribute(call, attribute) : otherwise;
}

ElementType quantizedType(const Call& call) {
  const ElementType stated = statedTypeOr(call, "output_dtype", ElementType::UInt8);
  return call.has(zeroPointSlot) ? call.element(zeroPointSlot) : stated;
}

/// From opset 23, the division is in a type that the node chooses.
Expr quantizedAt(Builder& b, const Expr& real, const Point& at) {
  const bool inScaleType = b.opset() >= 23 && isFloat(b.element(scaleSlot));
  const ElementType precision = statedTypeOr(b, "precision", inScaleType ? b.element(scaleSlot) : ElementType::Float32);
  b.require(isFloat(precision), "it cannot divide in {}", nameOf(precision));
  const Expr x = kernel::cast(precision, real);
  const Expr steps = kernel::cast(ElementType::Float32, x / kernel::cast(precision, linearParameter(b, scaleSlot, at)));
  return quantizedElement(b.resultType().element, steps, linearParameter(b, zeroPointSlot, at),
                          b.flag("saturate", true));
}

/// A Concat that nothing else reads is made of its parts' bytes, so that its floats are never stored.
void lowerQuantize(Builder& b) {
  const kernel::Stage source = b.scope().program.stages[b.stageOf(0)];
  const bool isUniform =
      elementCount(b.extents(scaleSlot)) == 1 && (!b.has(zeroPointSlot) || elementCount(b.extents(zeroPointSlot)) == 1);
  if (!source.concatenation || !isFloat(source.type) || !isUniform || b.value(0).isOutput ||
      b.value(0).consumers.size() != 1) {
    b.result(quantizedAt(b, realInput(b, 0, b.axes()), b.axes()));
    return;
  }
  std::vector<StageId> parts = source.concatenation->parts;
  for (StageId& part : parts) {
    part = mappedStage(b, part, [&](const Expr& real, const Point& at) {
      return quantizedAt(b, kernel::cast(ElementType::Float32, real), at);
    });
  }
  const StageId whole = b.concatenated(std::move(parts), source.concatenation->axis);
  b.scope().program.stages[whole].node = source.node;
  b.result(whole);
}

ElementType dequantizedType(const Call& call) {
  const ElementType scale = call.element(scaleSlot);
  return statedTypeOr(call, "output_dtype", isNarrow(scale) ? ElementType::Float32 : scale);
}

/// Two neighbours along an axis in each byte, the first in its low half, as numbers from 0 to 15.
Tensor pairedAlong(const Tensor& nibbles, int axis) {
  Extents extents = nibbles.extents();
  const std::int64_t length = std::exchange(extents[axis], kernel::ceilDiv(extents[axis], 2));
  return Tensor::lazy(ElementType::UInt8, extents, [=] {
    const Tensor codes = codesOf(nibbles);
    const std::int64_t stride = rowMajorStrides(extents)[axis];
    const unsigned sign = nibbles.type() == ElementType::Int4 ? 8 : 0;
    return Tensor::filled(ElementType::UInt8, extents, [&](std::span<std::byte> pairs) {
      for (const auto& [number, run] : std::views::enumerate(codes.as<std::uint8_t>() | std::views::chunk(stride))) {
        const std::int64_t place = number % length;
        std::byte* target = &pairs[((number / length * extents[axis]) + (place / 2)) * stride];
        for (const std::uint8_t code : run) *target++ |= static_cast<std::byte>((code ^ sign) << (place % 2 * 4));
      }
    });
  });
}

/// An element less its zero point. Weights of 4 bits stay two to a byte, paired along the axis that a product most
/// likely sums over: that of their blocks, or else one without a scale for each place.
Expr stepsAt(Builder& b, Point at) {
  const Expr zeroPoint = linearParameter(b, zeroPointSlot, at);
  const Tensor* weights = b.value(0).constant();
  const bool isSigned = b.element(0) == ElementType::Int4;
  if (!weights || b.rank(0) < 2 || (!isSigned && b.element(0) != ElementType::UInt4))
    return b.has(zeroPointSlot) ? realInput(b, 0, at) - zeroPoint : realInput(b, 0, at);

  const int listed = elementCount(b.extents(scaleSlot)) == 1 ? 1 : b.axis(b.integer("axis", 1), b.rank(0));
  const int axis = b.integer("block_size", 0) > 0 ? listed : static_cast<int>(listed == 0);
  const Index place = std::exchange(at[axis], at[axis] / 2);
  const Expr pair = b.load(b.constantStage(pairedAlong(*weights, axis)), at);
  const Expr half = apply(Op::ShiftRight, pair, kernel::cast(pair->type, kernel::position((place % 2) * 4)));
  const Expr level = kernel::cast(ElementType::Float32, apply(Op::And, half, kernel::constant(pair->type, 15)));
  return level - (isSigned ? zeroPoint + 8 : zeroPoint);
}

void lowerDequantize(Builder& b) {
  b.require(isFloat(b.resultType().element), "it cannot give {}", nameOf(b.resultType().element));
  const Point at = b.axes();
  const Expr steps = stepsAt(b, at);
  b.result(steps * linearParameter(b, scaleSlot, at));
}

void inferDynamicQuantize(Inference& call) {
  sameShapeAsInput(call);
  call.setType({ElementType::Float32, Shape()}, scaleSlot);
  call.setType({ElementType::UInt8, Shape()}, zeroPointSlot);
}

void lowerDynamicQuantize(Builder& b) {
  b.require(b.element(0) == ElementType::Float32, "it takes float32, not {}", nameOf(b.element(0)));
  const DynamicRange range = quantizedDynamically(b, b.stageOf(0));
  b.result(range.elements);
  b.result(range.scale, scaleSlot);
  b.result(range.zeroPoint, zeroPointSlot);
}

void lowerMatMulInteger(Builder& b) {
  const StageId left = centredInput(b, 0, 2, -2);
  b.result(integerProduct(b, left, centredInput(b, 1, 3, -1)));
}

void lowerConvInteger(Builder& b) {
  const StageId x = centredInput(b, 0, 2, 1);
  b.result(integerConvolution(b, x, centredInput(b, 1, 3, 0)));
}

/// The QLinear operators take each factor with its scale and zero point, and then those of the result.
void requantize(Builder& b, const Expr& sum, int leftAxis, int rightAxis) {
  const Point at = b.axes();
  const Expr left = parameterAt(b, 1, at, leftAxis);
  const Expr both = left * parameterAt(b, 4, at, rightAxis);
  const Expr steps = kernel::cast(ElementType::Float32, sum) * (both / parameterAt(b, 6, at, leftAxis));
  b.result(quantizedElement(b.resultType().element, steps, parameterAt(b, 7, at, leftAxis)));
}

void lowerQLinearMatMul(Builder& b) {
  const StageId left = centredInput(b, 0, 2, -2);
  const StageId sums = integerProduct(b, left, centredInput(b, 3, 5, -1));
  requantize(b, b.load(sums, b.axes()), -2, -1);
}

void lowerQLinearConv(Builder& b) {
  constexpr std::size_t biasSlot = 8;
  const StageId x = centredInput(b, 0, 2, 1);
  const Expr sum = b.load(integerConvolution(b, x, centredInput(b, 3, 5, 0)), b.axes());
  requantize(b, b.has(biasSlot) ? sum + b.input(biasSlot, {b.axes()[1]}) : sum, 1, 1);
}

}  // namespace

Operators quantizationOperators() {
  const auto givesInt32 = [](const Call& /*call*/) { return ElementType::Int32; };
  const auto typeOfZeroPoint = [](const Call& call) { return call.element(7); };
  Operators operators{
      {.name = "DynamicQuantizeLinear",
       .infer = inferDynamicQuantize,
       .lower = lowerDynamicQuantize,
       .element = [](const Call& /*call*/) { return ElementType::UInt8; }},
      shapedAs("MatMul", {0, 1}, {.name = "MatMulInteger", .lower = lowerMatMulInteger, .element = givesInt32}),
      shapedAs("Conv", {0, 1}, {.name = "ConvInteger", .lower = lowerConvInteger, .element = givesInt32}),
      shapedAs(
          "MatMul", {0, 3},
          {.name = "QLinearMatMul", .lower = lowerQLinearMatMul, .element = typeOfZeroPoint, .note = "Not float8"}),
      shapedAs("Conv", {0, 3, 8}, {.name = "QLinearConv", .lower = lowerQLinearConv, .element = typeOfZeroPoint}),
  };
  // ONNX Runtime has its own copies of these two, for types that older opsets lack.
  for (const std::string_view domain : {std::string_view(), microsoftDomain}) {
    operators.push_back({.name = "QuantizeLinear",
                         .domain = domain,
                         .infer = sameShapeAsInput,
                         .lower = lowerQuantize,
                         .element = quantizedType,
                         .takes = Operator::Takes::NarrowNumbers});
    operators.push_back({.name = "DequantizeLinear",
                         .domain = domain,
                         .infer = sameShapeAsInput,
                         .lower = lowerDequantize,
                         .element = dequantizedType,
                         .takes = Operator::Takes::NarrowNumbers});
  }
  return operators;
}

}  // namespace fusescope::ops
