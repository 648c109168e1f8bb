// Scaled dot-product attention.

#include <cmath>
#include <limits>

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
  call.require(heads > 0 && !differ(x[2] / heads * heads, x[2]), "'{}' does not split into {} heads",
               call.value(slot).name, heads);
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
  call.require(sharedHeads != 0 && q[1] != 0 && !differ(q[1] / sharedHeads * sharedHeads, q[1]),
               "its query heads do not form groups");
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
    const Point at = axesOf(extents);
    stage = b.stage(extents, b.load(stage, {at[0], at[2], (at[1] * extents[3]) + at[3]}));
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
  const StageId q = headsStage(b, querySlot);
  const StageId k = headsStage(b, keySlot);
  const StageId v = headsStage(b, valueSlot);
  Extents extents = b.extentsOf(q);
  const std::int64_t perGroup = extents[1] / b.extentsOf(k)[1];
  const Variable lane = b.counter(extents[3]);
  const Variable key = b.counter(b.extentsOf(k)[2]);

  extents[3] = key.extent;
  Point at = axesOf(extents);
  const Expr product =
      widened(b.load(q, {at[0], at[1], at[2], lane})) * widened(b.load(k, {at[0], at[1] / perGroup, at[3], lane}));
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
  const Expr share = weight * kernel::cast(weight->type, b.load(v, {at[0], at[1] / perGroup, key, at[3]}));
  const StageId mixed = b.stage(extents, kernel::reduce(Op::Add, {key}, share), {0, 2, 1, 3});
  b.result(b.rank(querySlot) == 3 ? b.transposed(mixed, {0, 2, 1, 3}) : mixed);
  b.result(k, keySlot);
  b.result(v, valueSlot);
}

Dim attentionMacs(const Inference& call) {
  const Shape q = byHeads(call, querySlot);
  const Shape v = withPast(call, valueSlot);
  return productOf(q, 0, 3) * v[2] * (q[3] + v[3]);
}

}  // namespace

Operators attentionOperators() {
  return {{.name = "Attention",
           .infer = inferAttention,
           .lower = lowerAttention,
           .macs = attentionMacs,
           .harmless = {"q_num_heads", "kv_num_heads", "softmax_precision"},
           .note = "The output of scores only in modes 0 and 3"}};
}

}  // namespace fusescope::ops
