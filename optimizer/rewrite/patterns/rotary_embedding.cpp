// x cos + [-x2, x1] sin -> RotaryEmbedding(x, cos1, sin1), where x1 and x2 are the halves of the last axis of
// [batch, heads, sequence, size]. The operator takes one half of each table, so the two halves must be the same.

#include <algorithm>

#include "optimizer/rewrite/layouts.h"
#include "optimizer/rewrite/rules.h"

namespace fusescope::rewriting {
namespace {

bool hasEqualHalves(const Tensor& table) {
  if (table.extents().empty() || table.size() == 0) return false;
  const std::span<const std::byte> bytes = table.bytes();
  const auto half = static_cast<std::size_t>(byteSize(table.type(), table.extents().back() / 2));
  for (std::size_t row = 0; half > 0 && row + (2 * half) <= bytes.size(); row += 2 * half) {
    if (!std::ranges::equal(bytes.subspan(row, half), bytes.subspan(row + half, half))) return false;
  }
  return half > 0;
}

/// Follows the value back, through nodes that treat both halves alike, to a constant or to a Concat of one tensor
/// twice.
bool hasEqualHalves(const Scope& scope, ValueId value) {
  constexpr int longestTrail = 16;
  const Dim size = scope.dim(value, -1);
  for (int step = 0; step < longestTrail && scope.dim(value, -1) == size; ++step) {
    if (const Tensor* table = scope.constant(value)) return hasEqualHalves(*table);
    const Node* node = scope.producer(value);
    if (!node) return false;
    if (node->is("Concat")) {
      return node->inputs.size() == 2 && node->inputs[0] == node->inputs[1] &&
             scope.axisOf(value, node->attribute<std::int64_t>("axis", 0)) == scope.rank(value) - 1;
    }
    const auto scaled = scope.withNumber(node, "Mul");
    const bool picksRows =
        node->is("Gather") && node->attribute<std::int64_t>("axis", 0) == 0 && scope.rank(node->input(0)) > 1;
    const std::optional<Extents> steps = node->is("Slice") ? scope.list(*node, 4) : std::nullopt;
    const bool goesForward = steps && std::ranges::all_of(*steps, [](std::int64_t each) { return each > 0; });
    if (!scaled && !picksRows && !goesForward && !isAnyOf(node, "Cos Sin Cast Expand") && !keepsOrder(scope, node))
      return false;
    value = scaled ? scaled->tensor : node->input(0);
  }
  return false;
}

/// x, if the value is `[-x2, x1]`; or else `none`.
ValueId beforeRotation(const Scope& scope, ValueId value) {
  const Node* concat = scope.producer(value, "Concat");
  const Node* neg = concat && concat->inputs.size() == 2 ? scope.producer(concat->inputs[0], "Neg") : nullptr;
  const std::optional<Stretch> first = neg ? stretchOf(scope, concat->inputs[1]) : std::nullopt;
  if (!first || first->start != 0 || first->axis != scope.rank(value) - 1 || !scope.sameShape(first->source, value))
    return none;
  const Stretch second{first->source, first->axis, first->end, 2 * first->end};
  return stretchOf(scope, neg->input(0)) == second && scope.dim(value, -1) == Dim(second.end) ? first->source : none;
}

/// The first half of a table, as [batch, sequence, size / 2].
ValueId addTable(const Scope& scope, Replacement& result, ValueId table, ValueId x) {
  const std::int64_t rank = scope.rank(table);
  ValueId half = addSlice(result, table, {{rank - 1, 0, scope.dim(x, -1).number().value_or(0) / 2}});
  if (rank == 4) half = addWithAxes(result, "Squeeze", half, {1});
  if (rank == 2) half = addWithAxes(result, "Unsqueeze", half, {0});
  if ((rank == 4 ? scope.dim(table, 0) : Dim(1)) == scope.dim(x, 0)) return half;
  const ValueId batch = addSlice(result, result.add("Shape", {x}), {{0, 0, 1}});
  return result.add("Expand",
                    {half, result.add("Concat", {batch, result.list("rest", {1, 1})}, {{"axis", std::int64_t{0}}})});
}

Outcome matchRotation(const Scope& scope, const Node& concat) {
  const ValueId x = beforeRotation(scope, concat.outputs[0]);
  const Node* turned = x != none && scope.fitsFloat32(x) ? scope.reader(concat.outputs[0], "Mul") : nullptr;
  const Node* sum = isBinary(turned, "Mul") ? scope.reader(turned->outputs[0], "Add") : nullptr;
  const Node* plain = isBinary(sum, "Add") ? scope.producer(otherInput(*sum, turned->outputs[0])) : nullptr;
  if (!isBinary(plain, "Mul") || !std::ranges::contains(plain->inputs, x)) return NoMatch{};
  if (scope.rank(x) != 4) return refuse("'{}' does not have four axes", scope.name(x));

  const ValueId cos = otherInput(*plain, x);
  const ValueId sin = otherInput(*turned, concat.outputs[0]);
  for (const ValueId table : {cos, sin}) {
    if (!scope.broadcastsTo(table, x) || scope.dim(table, -1) != scope.dim(x, -1) ||
        scope.dim(table, -2) != scope.dim(x, -2) || (scope.rank(table) > 2 && scope.dim(table, -3) != Dim(1))) {
      return refuse("'{}' may not have one row for each position, and the same for each head", scope.name(table));
    }
    if (!hasEqualHalves(scope, table)) return refuse("the halves of '{}' may differ", scope.name(table));
  }
  Replacement result(scope, {sum, plain, turned, &concat});
  return result.makes(*sum, "RotaryEmbedding", {x, addTable(scope, result, cos, x), addTable(scope, result, sin, x)});
}

}  // namespace

const Rule rotaryEmbedding{
    .about = {.name = "rotary-embedding",
              .description = "A rotation of queries or keys by their position becomes one RotaryEmbedding.",
              .kind = Kind::Recognition,
              .example = R"(
        g (float[1,2,1,4] x) => (float[1,2,1,4] y) <float[1,4] cos = {0.6, 0.8, 0.6, 0.8}, float[1,4] sin = {0.8, 0.6, 0.8, 0.6}>
        { a, b = Split<axis=3, num_outputs=2>(x) n = Neg(b) r = Concat<axis=3>(n, a)
          c = Mul(x, cos) s = Mul(r, sin) y = Add(c, s) })"},
    .roots = "Concat",
    .match = matchRotation,
};

}  // namespace fusescope::rewriting
