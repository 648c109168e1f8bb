// Operators on 8-bit tensors. Each such input is followed by its scale and its zero point, unless a comment says how
// else they are ordered.

#include "model/ops/composition.h"
#include "model/ops/microsoft/families.h"
#include "model/ops/quantized.h"

namespace fusescope::ops::microsoft {
namespace {

StageId dequantizedStage(Builder& b, std::size_t slot) {
  const Expr element = realInput(b, slot, axesOf(b.extents(slot)));
  const Expr steps = element - parameterAt(b, slot + 2, {});
  b.require(b.has(slot + 1), "input {} is missing", slot + 1);
  return b.stage(b.extents(slot), steps * parameterAt(b, slot + 1, {}));
}

/// An element of the result from its real value. Its scale is the input at `slot`, and its zero point the next.
Expr quantizedResult(Builder& b, const Expr& real, std::size_t slot) {
  b.require(b.has(slot), "input {} is missing", slot);
  const Expr steps = real / parameterAt(b, slot, {});
  return quantizedElement(b.resultType().element, steps, parameterAt(b, slot + 1, {}));
}

void giveQuantized(Builder& b, const Expr& real, std::size_t slot) { b.result(quantizedResult(b, real, slot)); }

/// A standard operator on the real values of the inputs at `slots`.
Operator onRealValues(std::string_view name, std::string_view standard, const std::vector<std::size_t>& slots) {
  const auto lower = [standard, slots](Builder& b) {
    std::vector<StageId> inputs;
    inputs.reserve(slots.size());
    for (const std::size_t slot : slots) inputs.push_back(dequantizedStage(b, slot));
    giveQuantized(b, b.load(delegate(b, standard, inputs), b.axes()), slots.back() + 3);
  };
  return shapedAs(standard, slots, {.name = name, .lower = lower});
}

/// The attribute 'opset' says which Softmax is meant.
void lowerQLinearSoftmax(Builder& b) {
  const int opset = b.integer("opset") < 13 ? 11 : composedOpset;
  const StageId real = delegate(b, standardOperator("Softmax"), opset, {dequantizedStage(b, 0)},
                                {{"axis", b.integer("axis", -1)}}, 1)[0];
  giveQuantized(b, b.load(real, b.axes()), 3);
}

/// The condition comes first, and is not quantized.
void lowerQLinearWhere(Builder& b) {
  const StageId real = compose(b, "Where", {b.stageOf(0), dequantizedStage(b, 1), dequantizedStage(b, 4)});
  giveQuantized(b, b.load(real, b.axes()), 7);
}

/// The scale and the zero point of the result come first.
std::vector<std::size_t> concatenatedSlots(const Call& call) {
  std::vector<std::size_t> slots{2};
  while (slots.back() + 3 < call.inputCount()) slots.push_back(slots.back() + 3);
  return slots;
}

void lowerQLinearConcat(Builder& b) {
  std::vector<StageId> parts;
  for (const std::size_t slot : concatenatedSlots(b)) {
    parts.push_back(mappedStage(b, dequantizedStage(b, slot),
                                [&](const Expr& real, const Point& /*at*/) { return quantizedResult(b, real, 0); }));
  }
  b.result(delegate(b, "Concat", parts));
}

Operator pooling(std::string_view name, std::string_view standard) {
  Operator op = onRealValues(name, standard, {0});
  op.infer = [infer = op.infer](Inference& call) {
    call.require(!call.flag("channels_last"), "'channels_last' is not supported");
    infer(call);
  };
  op.note = "Not `channels_last`";
  return op;
}

/// The inputs: the two factors, a bias of int32, and perhaps the result's scale and zero point.
void lowerQGemm(Builder& b) {
  const auto factor = [&](std::size_t slot, std::string_view transposed, int axis) {
    const bool swaps = b.flag(transposed);
    const StageId centred = centredInput(b, slot, slot + 2, swaps ? 1 - axis : axis);
    return swaps ? b.transposed(centred, {1, 0}) : centred;
  };
  const Point at = b.axes();
  const StageId left = factor(0, "transA", 0);
  Expr sum = b.load(integerProduct(b, left, factor(3, "transB", 1)), at);
  if (b.has(6)) sum = sum + b.inputBroadcast(6, at);
  Expr scale = parameterAt(b, 1, {}) * b.real("alpha", 1);
  scale = scale * parameterAt(b, 4, at);
  const Expr steps = kernel::cast(ElementType::Float32, sum);
  if (!b.has(7)) {
    b.result(steps * scale);
    return;
  }
  scale = scale / parameterAt(b, 7, {});
  b.result(quantizedElement(b.resultType().element, steps * scale, parameterAt(b, 8, {})));
}

void giveScaledProduct(Builder& b, StageId sums, const Expr& scale, std::size_t biasSlot) {
  const Expr scaled = kernel::cast(ElementType::Float32, b.load(sums, b.axes())) * scale;
  b.result(b.has(biasSlot) ? scaled + parameterAt(b, biasSlot, b.axes()) : scaled);
}

/// The inputs: the two factors, their two scales, their two zero points, and a bias.
void lowerMatMulIntegerToFloat(Builder& b) {
  const StageId left = centredInput(b, 0, 4, -2);
  const StageId sums = integerProduct(b, left, centredInput(b, 1, 5, -1));
  // Either scale may come first, where the left one is a single number.
  const Expr first = parameterAt(b, 2, b.axes(), elementCount(b.extents(3)) == 1 ? -1 : -2);
  giveScaledProduct(b, sums, first * parameterAt(b, 3, b.axes()), 6);
}

/// The left factor is of floats, and has neither scale nor zero point.
void lowerDynamicQuantizeMatMul(Builder& b) {
  const DynamicRange range = quantizedDynamically(b, widenedInput(b, 0));
  const StageId left = centredInput(b, range);
  const StageId sums = integerProduct(b, left, centredInput(b, 1, 3, -1));
  giveScaledProduct(b, sums, range.scale * parameterAt(b, 2, b.axes()), 4);
}

}  // namespace

Operators qLinearOperators() {
  using C = const Call&;
  return {
      onRealValues("QLinearAdd", "Add", {0, 3}),
      onRealValues("QLinearMul", "Mul", {0, 3}),
      onRealValues("QLinearSigmoid", "Sigmoid", {0}),
      onRealValues("QLinearLeakyRelu", "LeakyRelu", {0}),
      pooling("QLinearAveragePool", "AveragePool"),
      pooling("QLinearGlobalAveragePool", "GlobalAveragePool"),
      {.name = "QLinearSoftmax", .infer = sameShapeAsInput, .lower = lowerQLinearSoftmax},
      shapedAs("Where", {0, 1, 4},
               {.name = "QLinearWhere", .lower = lowerQLinearWhere, .element = [](C c) { return c.element(1); }}),
      {.name = "QLinearConcat",
       .infer = [](Inference& call) { shapedAs("Concat", concatenatedSlots(call), {}).infer(call); },
       .lower = lowerQLinearConcat,
       .element = [](C c) { return c.element(2); }},
      shapedAs("Gemm", {0, 3, 6},
               {.name = "QGemm",
                .lower = lowerQGemm,
                .element = [](C c) { return c.has(7) ? c.element(c.has(8) ? 8 : 0) : ElementType::Float32; }}),
      shapedAs("MatMul", {0, 1},
               {.name = "MatMulIntegerToFloat",
                .lower = lowerMatMulIntegerToFloat,
                .element = [](C c) { return c.element(2); }}),
      shapedAs("MatMul", {0, 1}, {.name = "DynamicQuantizeMatMul", .lower = lowerDynamicQuantizeMatMul}),
  };
}

}  // namespace fusescope::ops::microsoft
