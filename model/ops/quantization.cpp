// ONNX's operators on quantized tensors.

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
    return realInput(b, slot, {at[axis]});
  }
  extents[axis] = ((extents[axis] - 1) / block) + 1;
  b.requireShape(slot, shapeOf(extents));
  at[axis] = at[axis] / block;
  return realInput(b, slot, at);
}

ElementType statedTypeOr(const Call& call, std::string_view attribute, ElementType otherwise) {
  return call.integer(attribute, 0) != 0 ? typeAttribute(call, attribute) : otherwise;
}

ElementType quantizedType(const Call& call) {
  const ElementType stated = statedTypeOr(call, "output_dtype", ElementType::UInt8);
  return call.has(zeroPointSlot) ? call.element(zeroPointSlot) : stated;
}

/// From opset 23, the division is in a type that the node chooses.
void lowerQuantize(Builder& b) {
  const Point at = b.axes();
  const bool inScaleType = b.opset() >= 23 && isFloat(b.element(scaleSlot));
  const ElementType precision = statedTypeOr(b, "precision", inScaleType ? b.element(scaleSlot) : ElementType::Float32);
  b.require(isFloat(precision), "it cannot divide in {}", nameOf(precision));
  const Expr x = kernel::cast(precision, realInput(b, 0, at));
  const Expr steps = kernel::cast(ElementType::Float32, x / kernel::cast(precision, linearParameter(b, scaleSlot, at)));
  b.result(
      quantizedElement(b.resultType().element, steps, linearParameter(b, zeroPointSlot, at), b.flag("saturate", true)));
}

ElementType dequantizedType(const Call& call) {
  const ElementType scale = call.element(scaleSlot);
  return statedTypeOr(call, "output_dtype", isNarrow(scale) ? ElementType::Float32 : scale);
}

void lowerDequantize(Builder& b) {
  b.require(isFloat(b.resultType().element), "it cannot give {}", nameOf(b.resultType().element));
  const Point at = b.axes();
  Expr steps = realInput(b, 0, at);
  if (b.has(zeroPointSlot)) steps = steps - linearParameter(b, zeroPointSlot, at);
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
  const Centred left = centredInput(b, 0, 2, -2);
  b.result(integerProduct(b, left, centredInput(b, 1, 3, -1)));
}

void lowerConvInteger(Builder& b) {
  const Centred x = centredInput(b, 0, 2, 1);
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
  const Centred left = centredInput(b, 0, 2, -2);
  const StageId sums = integerProduct(b, left, centredInput(b, 3, 5, -1));
  requantize(b, b.load(sums, b.axes()), -2, -1);
}

void lowerQLinearConv(Builder& b) {
  constexpr std::size_t biasSlot = 8;
  const Centred x = centredInput(b, 0, 2, 1);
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
