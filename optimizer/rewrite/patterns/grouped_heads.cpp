// Attention(Q, repeat(K), repeat(V)) -> Attention(Q, K, V), where each head of K and V is repeated for a group of Q's
// heads: [B, H, T, D] -> [B, H, 1, T, D] -> [B, H, R, T, D] -> [B, H*R, T, D].

#include "optimizer/rewrite/layouts.h"
#include "optimizer/rewrite/rules.h"

namespace fusescope::rewriting {
namespace {

/// The tensor whose heads the value repeats, or `none`.
ValueId beforeRepeating(const Scope& scope, ValueId value) {
  const Node* merge = scope.producer(value, "Reshape");
  const Node* repeat = merge ? scope.producer(merge->input(0)) : nullptr;
  const Node* widen = isAnyOf(repeat, "Expand Tile") ? scope.producer(repeat->input(0)) : nullptr;
  if (!keepsOrder(scope, widen) || scope.rank(widen->inputs[0]) != 4 || scope.rank(value) != 4) return none;
  const Shape& own = *scope.shape(widen->inputs[0]);
  const Dim times = scope.dim(repeat->outputs[0], 2);
  const auto is = [&](ValueId id, const Shape& shape) { return scope.shape(id) && *scope.shape(id) == shape; };
  const bool repeats = is(widen->outputs[0], {own[0], own[1], 1, own[2], own[3]}) &&
                       is(repeat->outputs[0], {own[0], own[1], times, own[2], own[3]}) &&
                       is(value, {own[0], own[1] * times, own[2], own[3]});
  return repeats ? widen->inputs[0] : none;
}

Outcome matchRepeatedHeads(const Scope& scope, const Node& attention) {
  std::vector<ValueId> inputs = attention.inputs;
  if (inputs.size() < 3 || inputs.size() > 4 || attention.outputs.size() != 1) return NoMatch{};
  for (const int slot : {1, 2}) inputs[slot] = beforeRepeating(scope, inputs[slot]);
  if (inputs[1] == none && inputs[2] == none) return NoMatch{};
  if (scope.dim(inputs[1], 1) != scope.dim(inputs[2], 1)) return refuse("its keys and values are not repeated alike");
  Replacement result = rewired(scope, attention, inputs);
  dropAttribute(result.nodes.back().node, "kv_num_heads");
  return result;
}

}  // namespace

const Rule groupedHeads{
    .about = {.name = "grouped-heads",
              .description = "Keys and values that are repeated for groups of heads go into Attention as they are.",
              .kind = Kind::Recognition,
              .example = R"(
        g (float[1,4,3,2] q, float[1,2,3,2] kv) => (float[1,4,3,2] y)
        <int64[1] at = {2}, int64[5] twice = {1, 2, 2, 3, 2}, int64[4] heads = {1, 4, 3, 2}>
        { u = Unsqueeze(kv, at) e = Expand(u, twice) r = Reshape(e, heads) y = Attention(q, r, r) })"},
    .roots = "Attention",
    .match = matchRepeatedHeads,
};

}  // namespace fusescope::rewriting
