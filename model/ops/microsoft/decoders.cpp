// GroupQueryAttention, and the rotation by which it and RotaryEmbedding mark positions.

#include <algorithm>
#include <limits>

#include "model/ops/composition.h"
#include "model/ops/microsoft/families.h"
#include "model/ops/microsoft/heads.h"

namespace fusescope::ops::microsoft {
namespace {

Expr asInt64(const Expr& value) { return kernel::cast(ElementType::Int64, value); }

struct Rotation {
  std::size_t cosinesSlot = 0;  ///< a row for each position; the sines are the next input
  std::int64_t lanes = 0;       ///< how many of a head's elements are turned
  bool isInterleaved = false;   ///< pairs are neighbours, and not one from each half
  std::function<Expr(const Index& batch, const Index& step)> position;
};

StageId rotated(Builder& b, StageId x, const Rotation& rotation) {
  const std::int64_t pairs = rotation.lanes / 2;
  const Shape& table = b.shape(rotation.cosinesSlot, 2);
  b.requireShape(rotation.cosinesSlot + 1, table);
  b.require(pairs > 0 && table[1].isAtLeast(pairs) && table[0] != 0, "its tables of {} do not turn {} elements",
            toString(table), rotation.lanes);
  const Extents tokens{b.extentsOf(x)[0], b.extentsOf(x)[2]};
  const Point at = axesOf(tokens);
  const Index row = Index::fromData(rotation.position(at[0], at[1]), b.extents(rotation.cosinesSlot)[0]);
  const auto columns = [&](std::size_t slot) { return slicedStage(b, b.stageOf(slot), 1, 0, pairs); };
  return compose(
      b, "RotaryEmbedding",
      {x, columns(rotation.cosinesSlot), columns(rotation.cosinesSlot + 1), b.stage(tokens, kernel::position(row))},
      {{"rotary_embedding_dim", rotation.lanes}, {"interleaved", std::int64_t{rotation.isInterleaved}}});
}

/// The ids are [batch, sequence], or one position from which the others follow.
Expr givenPosition(Builder& b, std::size_t slot, const Extents& x, const Index& batch, const Index& step) {
  if (elementCount(b.extents(slot)) == 1) return asInt64(b.scalar(slot)) + kernel::position(step);
  b.requireBroadcastsTo(slot, {x[0], x[2]});
  return asInt64(b.inputBroadcast(slot, {batch, step}));
}

void lowerRotaryEmbedding(Builder& b) {
  requireFloats(b);
  b.require(!b.flag("is_packed_batching") && b.real("scale", 1) == 1,
            "'is_packed_batching' and 'scale' are not supported");
  const bool isJoined = b.rank(0) == 3;
  b.require(isJoined || b.rank(0) == 4, "its input has {} axes", b.rank(0));
  const std::int64_t statedLanes = b.integer("rotary_embedding_dim", 0);
  const std::int64_t statedHeads = b.integer("num_heads", 0);
  const std::int64_t lanes = statedLanes > 0 ? statedLanes : 2 * b.known(b.shape(2, 2)[1].number(), "its shapes");
  StageId x = widenedInput(b, 0);
  if (isJoined) {
    const std::int64_t width = b.extents(0)[2];
    const std::int64_t heads =
        statedHeads > 0 ? statedHeads : std::max<std::int64_t>(width / std::max<std::int64_t>(lanes, 1), 1);
    x = splitHeads(b, x, heads, b.known(headSize(b, width, heads).number(), "its shapes"));
  }
  const Extents extents = b.extentsOf(x);
  x = rotated(b, x, {2, lanes, b.flag("interleaved"), [&](const Index& batch, const Index& step) {
                       return givenPosition(b, 1, extents, batch, step);
                     }});
  b.result(isJoined ? b.transposed(x, {0, 2, 1, 3}) : x);
}

// The inputs of GroupQueryAttention after the queries (0), the keys (1) and the values (2).
constexpr std::size_t cacheSlotOf(std::size_t part) { return part + 2; }
constexpr std::size_t lastKeysSlot = 5;  ///< for each sequence, the position of its last key
constexpr std::size_t totalLengthSlot = 6;
constexpr std::size_t groupCosinesSlot = 7;
constexpr std::size_t groupPositionsSlot = 9;
constexpr std::size_t groupBiasSlot = 10;
constexpr std::size_t sinksSlot = 11;

struct GroupShapes {
  Shape q;
  Shape cache;  ///< of the keys and of the values, after this step. It may be longer than they are
};

/// Without keys and values, the first input has all three side by side.
GroupShapes groupShapes(const Call& call) {
  const Shape& x = call.shape(0, 3);
  const std::int64_t heads = call.count("num_heads");
  const std::int64_t sharedHeads = call.count("kv_num_heads");
  call.require(heads % sharedHeads == 0, "its query heads do not form groups");
  const Dim size = headSize(call, x[2], call.has(1) ? heads : heads + (2 * sharedHeads));
  const Shape total = call.dims(totalLengthSlot).value_or(Shape(1));
  call.require(total.size() == 1, "its total length must be one number");
  Dim length = total[0];
  for (const std::size_t part : {1, 2}) {
    if (call.has(1)) call.requireShape(part, {x[0], x[1], size * sharedHeads});
    if (!call.has(cacheSlotOf(1))) continue;
    const Dim room = call.shape(cacheSlotOf(1), 4)[2];
    call.requireShape(cacheSlotOf(part), {x[0], sharedHeads, room, size});
    length = Dim::max(total[0], room);
  }
  return {{x[0], heads, x[1], size}, {x[0], sharedHeads, length, size}};
}

void inferGroupQuery(Inference& call) {
  const auto [q, cache] = groupShapes(call);
  call.setShape({q[0], q[2], q[1] * q[3]});
  call.setShape(cache, 1);
  call.setShape(cache, 2);
  call.setShape({q[0], q[1], q[2], cache[2]}, 3);
}

/// Each sequence of the batch has its own length, so where its new keys go is known only in the run.
class GroupQueryLowering {
 public:
  explicit GroupQueryLowering(Builder& builder)
      : m_builder(builder),
        m_total(builder.known(builder.numbers(totalLengthSlot), "its total length").at(0)),
        m_q(builder.known(numbersOf(groupShapes(builder).q), "its shapes")),
        m_cache(builder.known(numbersOf(groupShapes(builder).cache), "its shapes")) {
    Builder& b = m_builder;
    b.require(m_total >= m_q[2], "its total length, {}, is less than its {} queries", m_total, m_q[2]);
    b.require(elementCount(b.extents(lastKeysSlot)) == m_q[0], "it needs a length for each of {} sequences", m_q[0]);
    const Extents batch{m_q[0]};
    m_lastKeys = b.stage(batch, asInt64(b.load(b.reshaped(b.stageOf(lastKeysSlot), batch), axesOf(batch))));
    // A first prompt starts at 0, and is padded at its end. An index is checked, so a wrong length is an error.
    const Expr start = b.load(m_lastKeys, axesOf(batch)) - kernel::position(m_q[2] - 1);
    m_starts = b.stage(batch, kernel::position(m_total == m_q[2] ? 0 : Index::fromData(start, m_total - m_q[2] + 1)));
  }

  void lower() {
    Builder& b = m_builder;
    const StageId q = fresh(0);
    StageId k = appended(1);
    StageId v = appended(2);
    b.result(k, 1);
    b.result(v, 2);
    k = slicedStage(b, k, 2, 0, m_total);
    v = slicedStage(b, v, 2, 0, m_total);
    Extents scores{m_q[0], m_q[1], m_q[2], m_total};
    // A sink takes a share of the softmax and gives nothing for it, as a key and a value of zeros do.
    if (b.integer("smooth_softmax", -1) == 1 || b.has(sinksSlot)) {
      const StageId zeros = b.stage({m_cache[0], m_cache[1], 1, m_cache[3]}, real(0));
      k = b.concatenated({k, zeros}, 2);
      v = b.concatenated({v, zeros}, 2);
      ++scores[3];
    }
    const StageId bias = scoreBias(b, scores, [&](const Point& at) { return biasAt(at); });
    b.result(attend(b, q, k, v, bias, b.real("softcap", 0)));
  }

 private:
  static Expr real(double value) { return kernel::constant(ElementType::Float32, value); }
  [[nodiscard]] Expr startOf(const Index& batch) const { return m_builder.load(m_starts, {batch}); }

  /// This step's queries, keys or values.
  StageId fresh(std::size_t part) {
    Builder& b = m_builder;
    const std::int64_t headsBefore = part == 0 || b.has(1) ? 0 : m_q[1] + (part == 2 ? m_cache[1] : 0);
    const StageId x = splitHeads(b, widenedInput(b, b.has(1) ? part : 0), part == 0 ? m_q[1] : m_cache[1], m_q[3],
                                 headsBefore * m_q[3]);
    const bool isInterleaved = b.flag("rotary_interleaved");
    if (!b.flag("do_rotary") || part == 2) return x;
    const std::int64_t lanes = 2 * b.known(b.shape(groupCosinesSlot, 2)[1].number(), "its shapes");
    return rotated(b, x, {groupCosinesSlot, lanes, isInterleaved, [&](const Index& batch, const Index& step) {
                            return b.has(groupPositionsSlot) ? givenPosition(b, groupPositionsSlot, m_q, batch, step)
                                                             : startOf(batch) + kernel::position(step);
                          }});
  }

  /// The cache: its past, then this step's keys or values, then zeros.
  StageId appended(std::size_t part) {
    Builder& b = m_builder;
    const StageId recent = fresh(part);
    if (m_cache[2] == m_q[2]) return recent;
    const Point at = axesOf(m_cache);
    const Expr step = kernel::position(at[2]) - startOf(at[0]);
    const Index within = Index::fromData(minOf(maxOf(step, 0), static_cast<double>(m_q[2] - 1)), m_q[2]);
    const Expr later = kernel::select(apply(Op::Less, step, kernel::position(m_q[2])),
                                      b.load(recent, {at[0], at[1], within, at[3]}), real(0));
    const std::size_t slot = cacheSlotOf(part);
    const Expr earlier =
        b.has(slot) ? kernel::guard({at[2]}, {b.extents(slot)[2]}, widened(b.load(b.stageOf(slot), at)), real(0))
                    : real(0);
    return b.stage(m_cache, kernel::select(apply(Op::Less, step, kernel::position(0)), earlier, later));
  }

  [[nodiscard]] Expr biasAt(const Point& at) const {
    Builder& b = m_builder;
    const Expr key = kernel::position(at[3]);
    const Expr own = apply(Op::Min, startOf(at[0]) + kernel::position(at[2]), b.load(m_lastKeys, {at[0]}));
    Expr isSeen = apply(Op::LessEqual, key, own);
    if (const std::int64_t window = b.integer("local_window_size", -1); window >= 0)
      isSeen = apply(Op::And, isSeen, apply(Op::Less, own - key, kernel::position(window)));
    if (b.has(groupBiasSlot)) b.requireBroadcastsTo(groupBiasSlot, {m_q[0], m_q[1], m_q[2], m_total});
    if (b.has(sinksSlot)) b.requireShape(sinksSlot, {m_q[1]});
    const Expr bias =
        kernel::select(isSeen, b.has(groupBiasSlot) ? widened(b.inputBroadcast(groupBiasSlot, at)) : real(0),
                       real(-std::numeric_limits<double>::infinity()));
    return kernel::guard({at[3]}, {m_total}, bias, b.has(sinksSlot) ? widened(b.input(sinksSlot, {at[1]})) : real(0));
  }

  Builder& m_builder;
  std::int64_t m_total;  ///< keys of the longest sequence
  Extents m_q;
  Extents m_cache;
  StageId m_lastKeys = none;
  StageId m_starts = none;
};

void lowerGroupQuery(Builder& b) {
  requireFloats(b);
  b.require(b.text("k_quant_type", "NONE") == "NONE" && b.text("v_quant_type", "NONE") == "NONE",
            "a quantized cache is not supported");
  GroupQueryLowering(b).lower();
}

}  // namespace

Operators decoderOperators() {
  return {
      {.name = "RotaryEmbedding",
       .infer = sameShapeAsInput,
       .lower = lowerRotaryEmbedding,
       .note = "Not `is_packed_batching`"},
      {.name = "GroupQueryAttention",
       .infer = inferGroupQuery,
       .lower = lowerGroupQuery,
       .shaping = {totalLengthSlot},
       .macs =
           [](const Inference& call) {
             const auto [q, cache] = groupShapes(call);
             return attentionCost(q, cache[2], q[3]);
           },
       .harmless = {"qk_output", "kv_cache_bit_width"},
       .note = "Without a quantized cache and the output of scores"},
  };
}

}  // namespace fusescope::ops::microsoft
