// Attention with padding masks: Attention and QAttention, which project their input themselves, and MultiHeadAttention.

#include <limits>

#include "model/ops/composition.h"
#include "model/ops/microsoft/families.h"
#include "model/ops/microsoft/heads.h"
#include "model/ops/quantized.h"

namespace fusescope::ops::microsoft {
namespace {

/// A slot that no node has.
constexpr std::size_t noSlot = std::numeric_limits<std::size_t>::max();

/// A mask has a 1 for each key that counts, or for each query and key. A list has each sequence's end, and after those
/// perhaps each one's start.
Expr isUnmasked(Builder& b, std::size_t slot, const Extents& scores, const Point& at) {
  const auto number = [&](const Point& point) { return kernel::cast(ElementType::Int64, b.input(slot, point)); };
  if (b.rank(slot) == 1) {
    const bool hasStarts = b.extents(slot)[0] == 2 * scores[0];
    if (!hasStarts) b.requireShape(slot, {scores[0]});
    const Expr key = kernel::position(at[3]);
    const Expr beforeEnd = apply(Op::Less, key, number({at[0]}));
    return hasStarts ? apply(Op::And, beforeEnd, apply(Op::LessEqual, number({at[0] + scores[0]}), key)) : beforeEnd;
  }
  const bool perQuery = b.rank(slot) != 2;
  b.requireBroadcastsTo(slot, perQuery ? Shape{scores[0], scores[2], scores[3]} : Shape{scores[0], scores[3]});
  const Point place = perQuery ? Point{at[0], at[2], at[3]} : Point{at[0], at[3]};
  return apply(Op::Less, kernel::position(0), number(broadcastPoint(place, b.extents(slot))));
}

struct Masking {
  std::size_t maskSlot = noSlot;
  std::size_t biasSlot = noSlot;
  std::int64_t earlierKeys = 0;
};

StageId attendMasked(Builder& b, StageId q, StageId k, StageId v, Masking masking) {
  const bool isCausal = b.flag("unidirectional");
  const double filter = b.real("mask_filter_value", -10000);
  if (!isCausal && !b.has(masking.maskSlot) && !b.has(masking.biasSlot)) return attend(b, q, k, v, none);
  Extents scores = b.extentsOf(q);
  scores[3] = b.extentsOf(k)[2];
  if (b.has(masking.biasSlot)) b.requireBroadcastsTo(masking.biasSlot, shapeOf(scores));
  const auto real = [](double value) { return kernel::constant(ElementType::Float32, value); };
  const StageId bias = scoreBias(b, scores, [&](const Point& at) {
    Expr sum = real(0);
    if (b.has(masking.maskSlot)) sum = kernel::select(isUnmasked(b, masking.maskSlot, scores, at), sum, real(filter));
    if (b.has(masking.biasSlot)) sum = sum + kernel::cast(sum->type, b.inputBroadcast(masking.biasSlot, at));
    if (!isCausal) return sum;
    const Expr isPast = apply(Op::LessEqual, kernel::position(at[3]), kernel::position(at[2] + masking.earlierKeys));
    return kernel::select(isPast, sum, real(-std::numeric_limits<double>::infinity()));
  });
  return attend(b, q, k, v, bias);
}

/// The sizes of an attention, whichever way its inputs are laid out.
struct HeadShapes {
  Shape q;
  Dim keys;  ///< those of the past included
  Dim valueSize;

  [[nodiscard]] Shape output() const { return {q[0], q[2], q[1] * valueSize}; }
  [[nodiscard]] Dim cost() const { return attentionCost(q, keys, valueSize); }
};

/// The weights give the queries, the keys and the values side by side. The past is [2, batch, heads, sequence, size].
HeadShapes projectedShapes(const Call& call, std::size_t pastSlot) {
  const Shape& x = call.shape(0, 3);
  const Shape& weights = call.shape(1, 2);
  std::ignore = call.unified(x[2], weights[0], "the widths of its input and of its weights");
  Shape widths = shapeOf(call.integers("qkv_hidden_sizes"));
  if (widths.empty()) widths.assign(3, weights[1] / 3);
  call.require(
      widths.size() == 3 && !differ(widths[0], widths[1]) && !differ(widths[0] + widths[1] + widths[2], weights[1]),
      "its weights do not split into queries, keys and values");
  if (call.has(2)) call.requireShape(2, {weights[1]});
  const std::int64_t heads = call.count("num_heads");
  HeadShapes shapes{{x[0], heads, x[1], headSize(call, widths[0], heads)}, x[1], headSize(call, widths[2], heads)};
  if (call.has(pastSlot)) {
    const Dim earlier = call.shape(pastSlot, 5)[3];
    call.requireShape(pastSlot, {2, x[0], heads, earlier, shapes.q[3]});
    shapes.keys = shapes.keys + earlier;
  }
  call.require(!(call.has(pastSlot) || call.gives(1)) || !differ(shapes.q[3], shapes.valueSize),
               "with a past or a present, its keys and values must be of one size");
  return shapes;
}

void attendProjected(Builder& b, StageId projected, std::size_t pastSlot, Masking masking) {
  b.require(!b.flag("do_rotary") && !b.flag("past_present_share_buffer"),
            "'do_rotary' and 'past_present_share_buffer' are not supported");
  const HeadShapes shapes = projectedShapes(b, pastSlot);
  const Extents q = b.known(numbersOf(shapes.q), "its shapes");
  const auto withPast = [&](std::int64_t which, std::int64_t size) {
    const StageId fresh = splitHeads(b, projected, q[1], size, (which + 1) * q[1] * q[3]);
    if (!b.has(pastSlot)) return fresh;
    masking.earlierKeys = b.extents(pastSlot)[3];
    const StageId past = slicedStage(b, widenedInput(b, pastSlot), 0, which, 1);
    return b.concatenated({b.reshaped(past, {q[0], q[1], masking.earlierKeys, size}), fresh}, 2);
  };
  const StageId k = withPast(0, q[3]);
  const StageId v = withPast(1, b.known(shapes.valueSize.number(), "its shapes"));
  b.result(attendMasked(b, splitHeads(b, projected, q[1], q[3]), k, v, masking));
  if (b.gives(1)) b.result(b.concatenated({k, v}, 0), 1);
}

void lowerPackedAttention(Builder& b) {
  StageId projected = compose(b, "MatMul", {widenedInput(b, 0), widenedInput(b, 1)});
  if (b.has(2)) projected = compose(b, "Add", {projected, widenedInput(b, 2)});
  attendProjected(b, projected, 4, {.maskSlot = 3, .biasSlot = 5});
}

/// The inputs: x, weights, bias, their two scales, the mask, their two zero points, and the past.
void lowerQAttention(Builder& b) {
  const StageId x = centredInput(b, 0, 6, -2);
  const StageId sums = integerProduct(b, x, centredInput(b, 1, 7, -1));
  const StageId projected = mappedStage(b, sums, [&](const Expr& sum, const Point& at) {
    const Expr inputScale = parameterAt(b, 3, {});
    const Expr scaled = kernel::cast(ElementType::Float32, sum) * (inputScale * parameterAt(b, 4, at));
    return scaled + parameterAt(b, 2, at);
  });
  attendProjected(b, projected, 8, {.maskSlot = 5});
}

Operator projecting(std::size_t pastSlot, Operator op) {
  op.infer = [pastSlot](Inference& call) {
    const HeadShapes shapes = projectedShapes(call, pastSlot);
    call.setShape(shapes.output());
    call.setShape({2, shapes.q[0], shapes.q[1], shapes.keys, shapes.q[3]}, 1);
  };
  op.macs = [pastSlot](const Inference& call) {
    return (productOf(call.shape(0)) * call.shape(1)[1]) + projectedShapes(call, pastSlot).cost();
  };
  op.harmless = {"rotary_embedding_dim"};
  op.note = "Not `do_rotary` or `past_present_share_buffer`; masks of up to three axes";
  return op;
}

// The inputs of MultiHeadAttention after the queries (0), the keys (1) and the values (2).
constexpr std::size_t projectionBiasSlot = 3;
constexpr std::size_t paddingMaskSlot = 4;
constexpr std::size_t scoreBiasSlot = 5;
constexpr std::size_t pastSlotOf(std::size_t part) { return part + 5; }

/// The input that holds the queries, the keys or the values. One of five axes holds those after it too.
std::size_t holderOf(const Call& call, std::size_t part) {
  std::size_t slot = part;
  while (slot > 0 && !call.has(slot)) --slot;
  call.require(slot == part || call.rank(slot) == 5, "input {} is missing", part);
  return slot;
}

/// An input is [batch, sequence, width], [batch, heads, sequence, size], or [batch, sequence, heads, part, size].
Shape partShape(const Call& call, std::size_t part) {
  const std::int64_t heads = call.count("num_heads");
  const std::size_t slot = holderOf(call, part);
  const Shape& x = call.shape(slot);
  if (x.size() == 3) return {x[0], heads, x[1], headSize(call, x[2], heads)};
  if (x.size() == 4 && part != 0) {
    call.requireShape(slot, {x[0], heads, x[2], x[3]});
    return x;
  }
  call.require(x.size() == 5, "'{}' has {} axes", call.value(slot).name, x.size());
  call.requireShape(slot, {x[0], x[1], heads, 3 - static_cast<std::int64_t>(slot), x[4]});
  return {x[0], heads, x[1], x[4]};
}

HeadShapes multiHeadShapes(const Call& call) {
  HeadShapes shapes{partShape(call, 0), partShape(call, 1)[2], partShape(call, 2)[3]};
  if (call.has(pastSlotOf(1))) shapes.keys = shapes.keys + call.shape(pastSlotOf(1), 4)[2];
  return shapes;
}

void inferMultiHead(Inference& call) {
  const HeadShapes shapes = multiHeadShapes(call);
  const Shape& q = shapes.q;
  if (call.has(projectionBiasSlot)) call.requireShape(projectionBiasSlot, {q[1] * (q[3] + q[3] + shapes.valueSize)});
  call.setShape(shapes.output());
  call.setShape({q[0], q[1], shapes.keys, q[3]}, 1);
  call.setShape({q[0], q[1], shapes.keys, shapes.valueSize}, 2);
  call.setShape({q[0], q[1], q[2], shapes.keys}, 3);
}

StageId partStage(Builder& b, std::size_t part) {
  const std::size_t slot = holderOf(b, part);
  const Extents extents = b.known(numbersOf(partShape(b, part)), "its shapes");
  const Extents q = b.known(numbersOf(partShape(b, 0)), "its shapes");
  b.require(extents[0] == q[0] && (part == 2 || extents[3] == q[3]), "its keys or values do not fit its queries");
  StageId stage = widenedInput(b, slot);
  const Point at = axesOf(extents);
  if (b.rank(slot) == 3) stage = splitHeads(b, stage, extents[1], extents[3]);
  if (b.rank(slot) == 5)
    stage = b.stage(extents, b.load(stage, {at[0], at[2], at[1], static_cast<std::int64_t>(part - slot), at[3]}));
  // What is already split into heads comes from a cache, and has its bias.
  if (b.has(projectionBiasSlot) && b.rank(slot) != 4) {
    const Index place = (at[1] * extents[3]) + at[3] + (static_cast<std::int64_t>(part) * q[1] * q[3]);
    stage = b.stage(extents, b.load(stage, at) + widened(b.input(projectionBiasSlot, {place})));
  }
  if (part == 0 || !b.has(pastSlotOf(part))) return stage;
  return compose(b, "Concat", {widenedInput(b, pastSlotOf(part)), stage}, {{"axis", std::int64_t{2}}});
}

void lowerMultiHead(Builder& b) {
  b.require(!b.has(8) && !b.has(9), "a cache that is shared between steps or beams is not supported");
  const StageId q = partStage(b, 0);
  const StageId k = partStage(b, 1);
  const StageId v = partStage(b, 2);
  const std::int64_t earlier = b.has(pastSlotOf(1)) ? b.extents(pastSlotOf(1))[2] : 0;
  b.result(attendMasked(b, q, k, v, {paddingMaskSlot, scoreBiasSlot, earlier}));
  b.result(k, 1);
  b.result(v, 2);
}

}  // namespace

Operators encoderOperators() {
  return {
      projecting(4, {.name = "Attention", .lower = lowerPackedAttention}),
      projecting(8, {.name = "QAttention",
                     .lower = lowerQAttention,
                     .element = [](const Call& call) { return call.element(2); }}),
      {.name = "MultiHeadAttention",
       .infer = inferMultiHead,
       .lower = lowerMultiHead,
       .macs = [](const Inference& call) { return multiHeadShapes(call).cost(); },
       .note = "Without `past_sequence_length`, `cache_indirection` and the output of scores"},
  };
}

}  // namespace fusescope::ops::microsoft
