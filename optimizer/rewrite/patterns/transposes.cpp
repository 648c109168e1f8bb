// Transpose(Transpose(x)) -> Transpose(x), or x itself.
// A Reshape that only merges axes need not come before a Transpose if another Reshape follows: PyTorch's
// [B, H, S, D] -> [B*H, S, D] -> [B*H, D, S] -> [B, H, D, S] is one Transpose.

#include <algorithm>

#include "optimizer/rewrite/layouts.h"
#include "optimizer/rewrite/rules.h"

namespace fusescope::rewriting {
namespace {

Outcome mergeTransposes(const Scope& scope, const Node& second) {
  const Node* first = scope.producer(second.inputs[0], "Transpose");
  const Extents inner = orderOf(scope, first);
  const Extents outer = orderOf(scope, &second);
  if (inner.empty() || inner.size() != outer.size()) return NoMatch{};
  const Extents order = composed(inner, outer);
  if (std::ranges::is_sorted(order)) return bypass(scope, second, first->inputs[0]);
  return Replacement(scope, {&second}).makes(second, "Transpose", {first->inputs[0]}, {{"perm", order}});
}

/// For each axis of `merged`, the axes of `source` that it is made of, those of size 1 left out. Empty if it cuts one.
std::vector<Extents> mergedAxes(const Shape& source, const Shape& merged) {
  std::vector<Extents> groups;
  std::int64_t next = 0;
  for (const Dim& size : merged) {
    Extents& group = groups.emplace_back();
    for (Dim product = 1; product != size; product = product * source[next++]) {
      if (next == std::ssize(source)) return {};
      if (source[next] != Dim(1)) group.push_back(next);
    }
  }
  return std::all_of(source.begin() + next, source.end(), [](const Dim& size) { return size == Dim(1); })
             ? groups
             : std::vector<Extents>();
}

Outcome mergeBatchedTranspose(const Scope& scope, const Node& unfold) {
  const Node* transpose = scope.privateProducer(unfold.inputs[0], "Transpose");
  const Node* fold = transpose ? scope.privateProducer(transpose->input(0)) : nullptr;
  const Shape* after = scope.shape(unfold.outputs[0]);
  if (!keepsOrder(scope, fold) || !after || !scope.shape(fold->inputs[0]) || !scope.shape(fold->outputs[0]))
    return NoMatch{};
  const Shape& before = *scope.shape(fold->inputs[0]);
  const std::vector<Extents> groups = mergedAxes(before, *scope.shape(fold->outputs[0]));
  const Extents outer = orderOf(scope, transpose);
  if (groups.empty() || groups.size() != outer.size()) return NoMatch{};

  Extents order;
  for (const std::int64_t axis : outer) order.append_range(groups[axis]);
  // The axes of size 1 go where the result has such, and else stay where they are.
  for (std::int64_t axis = 0, place = 0; axis < std::ssize(before); ++axis) {
    if (before[axis] != Dim(1)) continue;
    while (place < std::ssize(*after) && (*after)[place] != Dim(1)) ++place;
    order.insert(order.begin() + std::min(place < std::ssize(*after) ? place++ : axis, std::ssize(order)), axis);
  }
  Shape moved;
  for (const std::int64_t axis : order) moved.push_back(before[axis]);
  const std::optional<Extents> target = reshapeTarget(&moved, *after);
  if (!target) return NoMatch{};
  Replacement result(scope, {transpose, fold, &unfold});
  ValueId output = result.put("Transpose", {fold->inputs[0]}, {{"perm", order}});
  if (moved != *after) output = result.put("Reshape", {output, result.list("shape", *target)}, {}, &unfold);
  return result.gives(unfold.outputs[0], output);
}

Outcome matchTransposes(const Scope& scope, const Node& node) {
  return node.is("Transpose") ? mergeTransposes(scope, node) : mergeBatchedTranspose(scope, node);
}

}  // namespace

const Rule transposes{
    .about = {.name = "transposes",
              .description = "A run of Transposes becomes one, or none if they cancel.",
              .kind = Kind::CleanUp,
              .example = R"(
        g (float[2,3,4] x) => (float[4,2,3] y) { a = Transpose<perm=[1,0,2]>(x) y = Transpose<perm=[2,1,0]>(a) })"},
    .roots = "Transpose Reshape Squeeze Unsqueeze Flatten",
    .match = matchTransposes,
};

}  // namespace fusescope::rewriting
