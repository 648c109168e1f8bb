// Attention takes [batch, sequence, heads*size] as well, so the Reshapes and Transposes that take the heads apart and
// put them together again can go. Q, K and V may also come stacked in one tensor, as [3, batch, heads, sequence, size].

#include <map>

#include "optimizer/rewrite/layouts.h"
#include "optimizer/rewrite/rules.h"

namespace fusescope::rewriting {
namespace {

/// Between [B, S, H, D] and [B, H, S, D].
bool swapsHeads(const Scope& scope, const Node* node) { return orderOf(scope, node) == Extents{0, 2, 1, 3}; }

/// Whether `flat` is [B, S, everything else] of `apart`.
bool isPacked(const Scope& scope, ValueId flat, ValueId apart) {
  return scope.rank(flat) == 3 && scope.dim(flat, 0) == scope.dim(apart, 0) &&
         scope.dim(flat, 1) == scope.dim(apart, 1);
}

/// The packed tensor that a Reshape and then this Transpose take apart, or `none`.
ValueId beforeUnpacking(const Scope& scope, const Node& transpose) {
  const Node* reshape = scope.producer(transpose.inputs[0], "Reshape");
  return reshape && isPacked(scope, reshape->input(0), reshape->outputs[0]) ? reshape->inputs[0] : none;
}

struct Layer {
  ValueId stack = none;
  std::int64_t index = 0;
};

/// The value as one layer of a stack, by Gather or by Squeeze after a Split or a Slice.
std::optional<Layer> layerOf(const Scope& scope, ValueId value) {
  const Node* node = scope.producer(value);
  if (node && node->is("Gather") && node->attribute<std::int64_t>("axis", 0) == 0 && scope.rank(node->input(1)) == 0) {
    const double index = scope.scalar(node->inputs[1]).value_or(-1);
    return index >= 0 ? std::optional(Layer{node->inputs[0], static_cast<std::int64_t>(index)}) : std::nullopt;
  }
  const auto part = keepsOrder(scope, node) ? stretchOf(scope, node->inputs[0]) : std::nullopt;
  if (!part || part->axis != 0 || part->end != part->start + 1 || scope.rank(part->source) != 5 ||
      scope.rank(value) != 4)
    return std::nullopt;
  const bool keepsAxes =
      std::equal(scope.shape(value)->begin(), scope.shape(value)->end(), scope.shape(part->source)->begin() + 1);
  return keepsAxes ? std::optional(Layer{part->source, part->start}) : std::nullopt;
}

/// The operand with its heads packed, or `none`. `splits` holds the parts of each stack.
ValueId addPacked(const Scope& scope, Replacement& result, ValueId operand,
                  std::map<ValueId, std::vector<ValueId>>& splits) {
  const Node* transpose = scope.producer(operand, "Transpose");
  if (swapsHeads(scope, transpose)) return beforeUnpacking(scope, *transpose);
  const std::optional<Layer> layer = layerOf(scope, operand);
  transpose = layer ? scope.producer(layer->stack, "Transpose") : nullptr;
  if (!layer || orderOf(scope, transpose) != Extents{2, 0, 3, 1, 4}) return none;
  const ValueId packed = beforeUnpacking(scope, *transpose);
  const auto count = scope.dim(layer->stack, 0).number();
  const auto width = scope.dim(packed, 2).number();
  if (!count || !width || layer->index >= *count || *count > 3) return none;
  std::vector<ValueId>& parts = splits[packed];
  if (parts.empty()) parts = addSplit(result, packed, 2, Extents(*count, *width / *count));
  return parts[layer->index];
}

Outcome matchUnpackedHeads(const Scope& scope, const Node& attention) {
  if (attention.inputs.size() < 3 || attention.inputs.size() > 4 || attention.outputs.size() != 1) return NoMatch{};
  const Node* transpose = scope.reader(attention.outputs[0], "Transpose");
  const Node* reshape = swapsHeads(scope, transpose) ? scope.reader(transpose->outputs[0], "Reshape") : nullptr;
  const auto heads = scope.dim(attention.inputs[0], 1).number();
  const auto sharedHeads = scope.dim(attention.inputs[1], 1).number();
  if (!reshape || reshape->input(0) != transpose->outputs[0] || !heads || !sharedHeads) return NoMatch{};
  const bool comesOutPacked = isPacked(scope, reshape->outputs[0], transpose->outputs[0]);
  const auto further =
      scope.shape(reshape->outputs[0]) ? reshapeTarget(nullptr, *scope.shape(reshape->outputs[0])) : std::nullopt;
  if (!comesOutPacked && !further) return NoMatch{};

  Replacement result(scope, {&attention, transpose, reshape});
  std::vector<ValueId> inputs = attention.inputs;
  std::map<ValueId, std::vector<ValueId>> splits;
  for (ValueId& operand : std::span(inputs).first(3)) {
    const ValueId packed = addPacked(scope, result, operand, splits);
    if (packed == none) return refuse("'{}' is not just taken apart into heads", scope.name(operand));
    operand = packed;
  }
  Node& copy = result.copy(attention, inputs);
  setAttribute(copy, "q_num_heads", *heads);
  setAttribute(copy, "kv_num_heads", *sharedHeads);
  ValueId output = copy.outputs[0];
  if (!comesOutPacked && further) output = result.put("Reshape", {output, result.list("shape", *further)}, {}, reshape);
  return result.gives(reshape->outputs[0], output);
}

}  // namespace

const Rule packedHeads{
    .about = {.name = "packed-heads",
              .description = "Attention takes its heads apart itself, so the Reshapes and Transposes round it go.",
              .kind = Kind::Recognition,
              .example = R"(
        g (float[1,3,8] x) => (float[1,3,8] y) <int64[4] apart = {1, 3, 2, 4}, int64[3] together = {1, 3, 8}>
        { r = Reshape(x, apart) h = Transpose<perm=[0,2,1,3]>(r) a = Attention(h, h, h)
          t = Transpose<perm=[0,2,1,3]>(a) y = Reshape(t, together) })"},
    .roots = "Attention",
    .match = matchUnpackedHeads,
};

}  // namespace fusescope::rewriting
