// Scaled dot-product attention, and the rotation of its queries and keys.

#include <cmath>
#include <limits>

#include "model/ops/heads.h"
#include "model/ops/operator.h"

namespace fusescope::ops {
namespace {

// The inputs, and then the outputs after the first.
constexpr std::size_t querySlot = 0;
constexpr std::size_t keySlot = 1;
constexpr std::size_t valueSlot = 2;
constexpr std::size_t maskSlot = 3;
constexpr std::size_t lengthsSlot = 6;
constexpr std::size_t pastOf(std::size_t slot) { return slot + 3; }
constexpr std::size_t scoresOutput = 3;

/// [batch, heads, sequence, size], which an input of three axes gives as [batch, sequence, heads*size].
Shape byHeads(const Call& call, std::size_t slot) {
  if (call.rank(querySlot) != 3) return call.shape(slot, 4);
  const Shape& x = call.shape(slot, 3);
  const std::int64_t heads = call.integer(slot == querySlot ? "q_num_heads" : "kv_num_heads");
  call.require(heads > 0 && mayDivide(heads, x[2]), "'{}' does not split into {} heads", call.value(slot).name, heads);
  return {x[0], heads, x[1], x[2] / heads};
}

/// The keys or the values, after those of earlier steps.
Shape withPast(const Call& call, std::size_t slot) {
  Shape shape = byHeads(call, slot);
  if (!call.has(pastOf(slot))) return shape;
  const Dim earlier = call.shape(pastOf(slot), 4)[2];
  call.requireShape(pastOf(slot), {shape[0], shape[1], earlier, shape[3]});
  shape[2] = shape[2] + earlier;
  return shape;
}

void inferAttention(Inference& call) {
  const Shape q = byHeads(call, querySlot);
  const Shape k = withPast(call, keySlot);
  const Shape v = withPast(call, valueSlot);
  const Dim batch = call.unified(q[0], call.unified(k[0], v[0], "the batch sizes"), "the batch sizes");
  const Dim sharedHeads = call.unified(k[1], v[1], "the heads of the keys and of the values");
  const Dim total = call.unified(k[2], v[2], "the numbers of keys and of values");
  std::ignore = call.unified(q[3], k[3], "the sizes of a query and of a key");
  call.require(sharedHeads != 0 && q[1] != 0 && mayDivide(sharedHeads, q[1]), "its query heads do not form groups");
  if (call.has(maskSlot)) {
    // The mask may be shorter than the keys.
    const Dim masked = call.rank(maskSlot) > 0 ? call.shape(maskSlot).back() : Dim(1);
    call.require(!masked.isAtLeast(total + 1), "its mask is longer than its keys");
    call.requireBroadcastsTo(maskSlot, {batch, q[1], q[2], masked});
  }
  if (call.has(lengthsSlot)) call.requireShape(lengthsSlot, {batch});
  call.setShape(call.rank(querySlot) == 3 ? Shape{batch, q[2], q[1] * v[3]} : Shape{batch, q[1], q[2], v[3]});
  call.setShape(k, keySlot);
  call.setShape(v, valueSlot);
  call.setElement(call.element(valueSlot), valueSlot);
  call.setShape({batch, q[1], q[2], total}, scoresOutput);
}

StageId headsStage(Builder& b, std::size_t slot) {
  StageId stage = b.stageOf(slot);
  if (b.rank(slot) == 3) {
    const Extents extents = b.known(numbersOf(byHeads(b, slot)), "its shapes");
    stage = splitHeads(b, stage, extents[1], extents[3]);
  }
  return slot != querySlot && b.has(pastOf(slot)) ? b.concatenated({b.stageOf(pastOf(slot)), stage}, 2) : stage;
}

/// `at` is [batch, head, query, key], of `keys` keys.
Expr maskedScore(Builder& b, Expr score, const Point& at, std::int64_t keys) {
  const Expr never = kernel::constant(score->type, -std::numeric_limits<double>::infinity());
  if (b.has(maskSlot)) {
    const Expr mask = b.inputBroadcast(maskSlot, at);
    score =
        mask->type == ElementType::Bool ? kernel::select(mask, score, never) : score + kernel::cast(score->type, mask);
    const std::int64_t masked = b.rank(maskSlot) > 0 ? b.extents(maskSlot).back() : 1;
    if (masked != 1 && masked != keys) score = kernel::guard({at[3]}, {masked}, score, never);
  }
  if (b.flag("is_causal")) {
    const std::int64_t earlier = b.has(pastOf(keySlot)) ? b.extents(pastOf(keySlot))[2] : 0;
    score =
        kernel::select(apply(Op::LessEqual, kernel::position(at[3]), kernel::position(at[2] + earlier)), score, never);
  }
  if (b.has(lengthsSlot))
    score = kernel::select(apply(Op::Less, kernel::position(at[3]), b.input(lengthsSlot, {at[0]})), score, never);
  return score;
}

void lowerAttention(Builder& b) {
  requireFloats(b);
  const StageId q = b.widenedStage(headsStage(b, querySlot));
  const StageId k = headsStage(b, keySlot);
  const StageId v = headsStage(b, valueSlot);
  Extents extents = b.extentsOf(q);
  const std::int64_t perGroup = extents[1] / b.extentsOf(k)[1];
  const Variable lane = b.counter(extents[3]);
  const Variable key = b.counter(b.extentsOf(k)[2]);

  extents[3] = key.extent;
  Point at = axesOf(extents);
  const Expr product =
      b.load(q, {at[0], at[1], at[2], lane}) * b.load(b.widenedStage(k), {at[0], at[1] / perGroup, at[3], lane});
  const StageId products = b.stage(extents, kernel::reduce(Op::Add, {lane}, product), {0, 1, 2, 3});
  const Expr scaled = b.load(products, at) * b.real("scale", 1 / std::sqrt(static_cast<double>(lane.extent)));
  const double cap = b.real("softcap", 0);
  const Expr capped = cap > 0 ? apply(Op::Tanh, scaled / cap) * cap : scaled;
  const StageId scores = b.stage(extents, maskedScore(b, capped, at, key.extent));
  StageId weights = softmaxStages(b, scores, {false, false, false, true});
  if (b.flag("nan_to_zero")) {  // not ONNX's: the attention rewrite keeps PyTorch's guard for wholly masked rows in it
    const Expr unguarded = b.load(weights, at);
    weights = b.stage(extents, kernel::select(isNan(unguarded), kernel::constant(unguarded->type, 0), unguarded));
  }
  // ONNX 1.22 swapped the meanings of modes 1 and 2 within the same opset, so a file does not say which it wants.
  const std::int64_t mode = b.integer("qk_matmul_output_mode", 0);
  b.require(!b.gives(scoresOutput) || mode == 0 || mode == 3, "'qk_matmul_output_mode' {} is not supported", mode);
  b.result(mode == 0 ? scaled : b.load(weights, at), scoresOutput);

  extents[3] = b.extentsOf(v)[3];
  at = axesOf(extents);
  const Expr weight = b.load(weights, {at[0], at[1], at[2], key});
  const Expr share =
      weight * kernel::cast(weight->type, b.load(b.widenedStage(v), {at[0], at[1] / perGroup, key, at[3]}));
  const StageId mixed = b.stage(extents, kernel::reduce(Op::Add, {key}, share), {0, 2, 1, 3});
  b.result(b.rank(querySlot) == 3 ? b.transposed(mixed, {0, 2, 1, 3}) : mixed);
  b.result(k, keySlot);
  b.result(v, valueSlot);
}

Dim attentionMacs(const Inference& call) {
  const Shape q = byHeads(call, querySlot);
  const Shape v = withPast(call, valueSlot);
  return attentionCost(q, v[2], v[3]);
}

// RotaryEmbedding's inputs after the first.
constexpr std::size_t cosinesSlot = 1;
constexpr std::size_t sinesSlot = 2;
constexpr std::size_t positionsSlot = 3;

/// [batch, sequence, heads, size] for an input of three axes, and [batch, heads, sequence, size] for one of four.
Shape rotatedShape(const Call& call) {
  if (call.rank(0) != 3) return call.shape(0, 4);
  const Shape& x = call.shape(0);
  const std::int64_t heads = call.integer("num_heads");
  call.require(heads > 0 && mayDivide(heads, x[2]), "its input does not split into {} heads", heads);
  return {x[0], x[1], heads, x[2] / heads};
}

/// Of each head, the first so many pairs are rotated.
Dim rotatedPairs(const Call& call) {
  const Dim size = rotatedShape(call)[3];
  const std::int64_t stated = call.integer("rotary_embedding_dim", 0);
  const Dim rotated = stated == 0 ? size : Dim(stated);
  call.require(stated >= 0 && stated <= size.number().value_or(stated) && mayDivide(2, rotated),
               "it cannot rotate {} of {} elements in pairs", rotated.toString(), size.toString());
  return rotated / 2;
}

void inferRotaryEmbedding(Inference& call) {
  const Shape x = rotatedShape(call);
  const Shape tokens{x[0], x[call.rank(0) == 3 ? 1 : 2]};
  call.requireShape(sinesSlot, call.shape(cosinesSlot));
  if (call.has(positionsSlot)) {
    call.requireBroadcastsTo(positionsSlot, tokens);
    call.requireShape(cosinesSlot, {Dim(), rotatedPairs(call)});
  } else {
    call.requireBroadcastsTo(cosinesSlot, {tokens[0], tokens[1], rotatedPairs(call)});
  }
  sameShapeAsInput(call);
}

void lowerRotaryEmbedding(Builder& b) {
  requireFloats(b);
  const Extents whole = b.known(numbersOf(rotatedShape(b)), "its shapes");
  const StageId x = b.reshaped(b.stageOf(0), whole);
  const std::int64_t pairs = b.known(rotatedPairs(b).number(), "its shapes");
  // The two members of a pair are neighbours, or else half of the rotated part apart.
  const bool interleaved = b.flag("interleaved");
  const Extents extents{whole[0], whole[1], whole[2], interleaved ? pairs : 2, interleaved ? 2 : pairs};
  const Point at = axesOf(extents);
  const Index& pair = at[interleaved ? 3 : 4];
  const Index& member = at[interleaved ? 4 : 3];
  const auto element = [&](const Index& which) {
    return widened(b.load(x, {at[0], at[1], at[2], interleaved ? (pair * 2) + which : (which * pairs) + pair}));
  };
  Point angle{at[0], at[b.rank(0) == 3 ? 1 : 2]};
  if (b.has(positionsSlot)) angle = {wrappedIndex(b.inputBroadcast(positionsSlot, angle), b.extents(cosinesSlot)[0])};
  angle.push_back(pair);
  const auto factor = [&](std::size_t slot) {
    return widened(b.has(positionsSlot) ? b.load(b.stageOf(slot), angle) : b.inputBroadcast(slot, angle));
  };
  const Expr cosine = factor(cosinesSlot);
  const Expr sine = factor(sinesSlot);
  const Expr signedSine = kernel::select(kernel::position(member), sine, -sine);
  const Expr turned = (element(member) * cosine) + (element(1 - member) * signedSine);
  const StageId rotated =
      b.reshaped(b.stage(extents, kernel::cast(b.element(0), turned)), {whole[0], whole[1], whole[2], 2 * pairs});
  const Extents left{whole[0], whole[1], whole[2], whole[3] - (2 * pairs)};
  Point rest = axesOf(left);
  rest[3] = rest[3] + (2 * pairs);
  b.result(left[3] == 0 ? rotated : b.concatenated({rotated, b.stage(left, b.load(x, rest))}, 3));
}

}  // namespace

Operators attentionOperators() {
  return {{.name = "Attention",
           .infer = inferAttention,
           .lower = lowerAttention,
           .macs = attentionMacs,
           .harmless = {"q_num_heads", "kv_num_heads", "softmax_precision"},
           .note = "The output of scores only in modes 0 and 3: ONNX 1.22 swapped 1 and 2 without a new opset"},
          {.name = "RotaryEmbedding",
           .infer = inferRotaryEmbedding,
           .lower = lowerRotaryEmbedding,
           .harmless = {"num_heads"}}};
}

}  // namespace fusescope::ops
