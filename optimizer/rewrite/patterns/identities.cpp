// Removes a node that gives back its input: Identity, Dropout outside training, x * 1, a Reshape to the same shape.

#include <algorithm>

#include "optimizer/rewrite/layouts.h"
#include "optimizer/rewrite/rules.h"
#include "optimizer/rewrite/uniform.h"

namespace fusescope::rewriting {
namespace {

bool isIdleDropout(const Scope& scope, const Node& node) {
  const ValueId mask = node.outputs.size() > 1 ? node.outputs[1] : none;
  if (scope.isUsed(mask)) return false;
  return node.input(2) == none || scope.scalar(node.input(2)) == 0.0;
}

bool returnsFirstInput(const Scope& scope, const Node& node) {
  const ValueId input = node.inputs[0];
  const ValueId output = node.outputs[0];
  if (node.op == "Dropout") return isIdleDropout(scope, node);
  if (node.outputs.size() != 1) return false;
  if (node.op == "Identity") return true;
  if (isAnyOf(&node, "Concat Sum Max Min Mean")) return node.inputs.size() == 1;
  if (node.op == "Cast" || node.op == "CastLike") {
    const ElementType type = scope.value(input).type.element;
    return type != ElementType::Unknown && type == scope.value(output).type.element;
  }
  if (node.op == "Transpose") {
    const auto* order = node.find<Extents>("perm");
    return order && std::ranges::is_sorted(*order);
  }
  if (node.op == "Pad") {
    const std::optional<Extents> pads = scope.list(node, 1, "pads");
    return pads && !pads->empty() && std::ranges::count(*pads, 0) == std::ssize(*pads);
  }
  if (node.op == "Relu") return scope.producer(input, "Relu") != nullptr;
  if (node.op == "Slice") {
    const std::optional<Extents> steps = scope.list(node, 4);
    if (steps && std::ranges::count(*steps, 1) == std::ssize(*steps) && scope.sameShape(input, output)) return true;
    const auto cuts = cutsOf(scope, &node);
    return cuts && std::ranges::all_of(
                       *cuts, [](const Cut& cut) { return cut.start == 0 && cut.end == INT64_MAX && cut.step == 1; });
  }
  return isAnyOf(&node, "Reshape Flatten Expand Tile Split") && scope.sameShape(input, output);
}

/// The other input of an operation with its neutral element, or `none`.
ValueId besideNeutralElement(const Scope& scope, const Node& node) {
  if (!isAnyOf(&node, "Add Sub Or Mul Div Pow And") || !isBinary(&node, node.op)) return none;
  const double neutral = isAnyOf(&node, "Add Sub Or") ? 0 : 1;
  for (int slot = isAnyOf(&node, "Sub Div Pow") ? 1 : 0; slot < 2; ++slot) {
    const ValueId other = node.inputs[1 - slot];
    if (!scope.broadcastsTo(node.inputs[slot], other)) continue;
    // Keras weighs its moments with a whole tensor of ones. Otherwise a large constant is a weight, not worth reading.
    const bool mayBeOnes = node.is("Mul") && !scope.constant(other);
    if ((mayBeOnes ? uniformOf(scope, node.inputs[slot], INT64_MAX) : uniformOf(scope, node.inputs[slot])) == neutral)
      return other;
  }
  return none;
}

/// What a Where with a condition that never changes picks, or `none`.
ValueId alwaysPicked(const Scope& scope, const Node& node) {
  if (!node.is("Where") || node.inputs.size() != 3) return none;
  const std::optional<double> condition = uniformOf(scope, node.inputs[0]);
  const ValueId picked = condition ? node.inputs[*condition != 0 ? 1 : 2] : none;
  return scope.sameShape(picked, node.outputs[0]) ? picked : none;
}

Outcome matchIdentity(const Scope& scope, const Node& node) {
  ValueId source = returnsFirstInput(scope, node) ? node.inputs[0] : besideNeutralElement(scope, node);
  if (source == none) source = alwaysPicked(scope, node);
  return source == none ? Outcome(NoMatch{}) : bypass(scope, node, source);
}

}  // namespace

const Rule identities{
    .about = {.name = "identities",
              .description = "Nodes that give back their input, such as Dropout or x * 1, are removed.",
              .kind = Kind::CleanUp,
              .example = R"(
        g (float[4] x) => (float[4] y) <float one = {1}> { a = Dropout(x) b = Mul(a, one) y = Relu(b) })"},
    .roots =
        "Identity Dropout Cast CastLike Reshape Flatten Expand Tile Split Slice Pad Transpose Concat Sum Max "
        "Min Mean Relu Where Add Sub Mul Div Pow And Or",
    .match = matchIdentity,
    .anyOpset = true,
};

}  // namespace fusescope::rewriting
