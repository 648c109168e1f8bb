// Transpose(Transpose(x)) -> Transpose(x), and Reshape(Reshape(x)) -> Reshape(x).
// [B, H, S, D] -> [B*H, S, D] -> [B*H, D, S] -> [B, H, D, S], as PyTorch writes it, is one Transpose too.

#include <algorithm>
#include <numeric>

#include "optimizer/rewrite/rule.h"

namespace fusescope::rewriting {
namespace {

/// The producer of the value, if it is of this operator and nothing else needs its result.
const Node* privateProducer(const Scope& scope, ValueId value, std::string_view op) {
  return value != none && scope.soleReader(value) ? scope.producer(value, op) : nullptr;
}

Extents swappingLastAxes(std::size_t rank) {
  Extents order(rank);
  std::ranges::iota(order, 0);
  std::swap(order[rank - 2], order[rank - 1]);
  return order;
}

Outcome mergeTransposes(const Scope& scope, const Node& second) {
  const Node* first = privateProducer(scope, second.input(0), "Transpose");
  const auto* inner = first ? first->find<Extents>("perm") : nullptr;
  const auto* outer = second.find<Extents>("perm");
  if (!inner || !outer) return NoMatch{};
  Extents order;
  for (const std::int64_t axis : *outer) {
    if (axis < 0 || axis >= std::ssize(*inner)) return NoMatch{};
    order.push_back((*inner)[axis]);
  }
  return Replacement{{first, &second}, &second, "Transpose", {first->input(0)}, {{"perm", order}}};
}

Outcome mergeReshapes(const Scope& scope, const Node& second) {
  const Node* first = nullptr;
  for (const std::string_view op : {"Reshape", "Flatten", "Squeeze", "Unsqueeze"}) {
    if (!first) first = privateProducer(scope, second.input(0), op);
  }
  const Tensor* target = scope.constant(second.input(1));
  if (!first || !target) return NoMatch{};
  if (second.attribute<std::int64_t>("allowzero", 0) == 0 && std::ranges::contains(target->toIntegers(), 0)) {
    return refuse("its shape copies an extent from '{}'", scope.value(second.inputs[0]).name);
  }
  return Replacement{{first, &second}, &second, "Reshape", {first->input(0), second.inputs[1]}, second.attributes};
}

Outcome mergeBatchedTranspose(const Scope& scope, const Node& unfold) {
  const Node* transpose = privateProducer(scope, unfold.input(0), "Transpose");
  const Node* fold = transpose ? privateProducer(scope, transpose->input(0), "Reshape") : nullptr;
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
  return Replacement{{transpose, fold, &unfold},
                     &unfold,
                     "Transpose",
                     {fold->inputs[0]},
                     {{"perm", swappingLastAxes(before->size())}}};
}

Outcome matchReshapes(const Scope& scope, const Node& node) {
  if (node.is("Transpose")) return mergeTransposes(scope, node);
  if (!node.is("Reshape")) return NoMatch{};
  return scope.producer(node.input(0), "Transpose") ? mergeBatchedTranspose(scope, node) : mergeReshapes(scope, node);
}

}  // namespace

const Rule reshapes{
    .name = "reshapes", .description = "A run of Reshapes, or of Transposes, becomes one.", .match = matchReshapes};

}  // namespace fusescope::rewriting
