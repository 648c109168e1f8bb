// Transpose(Transpose(x)) -> Transpose(x), or x itself.
// [B, H, S, D] -> [B*H, S, D] -> [B*H, D, S] -> [B, H, D, S], as PyTorch writes it, is one Transpose too.

#include <algorithm>
#include <numeric>

#include "optimizer/rewrite/layouts.h"
#include "optimizer/rewrite/rules.h"

namespace fusescope::rewriting {
namespace {

Extents swappingLastAxes(std::size_t rank) {
  Extents order(rank);
  std::ranges::iota(order, 0);
  std::swap(order[rank - 2], order[rank - 1]);
  return order;
}


Outcome mergeTransposes(const Scope& scope, const Node& second) {
  const Node* first = scope.producer(second.inputs[0], "Transpose");
  const Extents inner = orderOf(scope, first);
  const Extents outer = orderOf(scope, &second);
  if (inner.empty() || inner.size() != outer.size()) return NoMatch{};
  const Extents order = composed(inner, outer);
  if (std::ranges::is_sorted(order)) return bypass(scope, second, first->inputs[0]);
  return Replacement(scope, {&second}).makes(second, "Transpose", {first->inputs[0]}, {{"perm", order}});
}

Outcome mergeBatchedTranspose(const Scope& scope, const Node& unfold) {
  const Node* transpose = scope.privateProducer(unfold.input(0), "Transpose");
  const Node* fold = transpose ? scope.privateProducer(transpose->input(0), "Reshape") : nullptr;
  if (!fold) return NoMatch{};
  const Shape* before = scope.shape(fold->input(0));
  const Shape* folded = scope.shape(fold->outputs[0]);
  const Shape* after = scope.shape(unfold.outputs[0]);
  if (!before || !folded || !after || before->size() < 2 || folded->size() < 2) return NoMatch{};

  Shape swapped = *before;
  std::swap(swapped[swapped.size() - 2], swapped.back());
  if (*after != swapped || !std::equal(before->end() - 2, before->end(), folded->end() - 2) ||
      transpose->attribute<Extents>("perm", {}) != swappingLastAxes(folded->size())) {
    return NoMatch{};
  }

  return Replacement(scope, {transpose, fold, &unfold}).makes(unfold, "Transpose", {fold->inputs[0]}, {{"perm", swappingLastAxes(before->size())}});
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
    .roots = "Transpose Reshape",
    .match = matchTransposes,
};

}  // namespace fusescope::rewriting
