// Removes a node that gives back its input: Identity, Dropout outside training, x * 1, a Reshape to the same shape.

#include <algorithm>
#include <array>

#include "optimizer/rewrite/rule.h"

namespace fusescope::rewriting {
namespace {

bool allElements(const Tensor* tensor, bool (*holds)(std::int64_t)) {
  return tensor && std::ranges::all_of(tensor->toIntegers(), holds);
}

bool isIdleDropout(const Scope& scope, const Node& node) {
  const ValueId mask = node.outputs.size() > 1 ? node.outputs[1] : none;
  if (mask != none && (scope.value(mask).isOutput || !scope.value(mask).consumers.empty())) return false;
  return node.input(2) == none || scope.scalar(node.input(2)) == 0.0;
}

bool returnsFirstInput(const Scope& scope, const Node& node) {
  // These keep the order of the elements that they keep.
  static constexpr auto resizing = std::to_array<std::string_view>({"Reshape", "Flatten", "Expand", "Tile", "Split"});
  const ValueId input = node.inputs[0];
  const ValueId output = node.outputs[0];
  if (node.op == "Dropout") return isIdleDropout(scope, node);
  if (node.outputs.size() != 1) return false;
  if (node.op == "Identity") return true;
  if (node.op == "Concat" || node.op == "Sum") return node.inputs.size() == 1;
  if (node.op == "Cast" || node.op == "CastLike") {
    const ElementType type = scope.value(input).type.element;
    return type != ElementType::Unknown && type == scope.value(output).type.element;
  }
  if (node.op == "Transpose") {
    const auto* order = node.find<Extents>("perm");
    return order && std::ranges::is_sorted(*order);
  }
  if (node.op == "Pad") return allElements(scope.constant(node.input(1)), [](std::int64_t pad) { return pad == 0; });
  if (node.op == "Slice") {
    const auto forward = [](std::int64_t step) { return step == 1; };
    return scope.sameShape(input, output) &&
           (node.input(4) == none || allElements(scope.constant(node.input(4)), forward));
  }
  return std::ranges::contains(resizing, node.op) && scope.sameShape(input, output);
}

/// The other input of an operation with its neutral element, or `none`.
ValueId besideNeutralElement(const Scope& scope, const Node& node) {
  struct Neutral {
    std::string_view op;
    double element;
    bool commutes;
  };
  for (const auto& [op, element, commutes] :
       {Neutral{"Add", 0, true}, {"Sub", 0, false}, {"Mul", 1, true}, {"Div", 1, false}, {"Pow", 1, false}}) {
    if (!isBinary(&node, op)) continue;
    for (int slot = commutes ? 0 : 1; slot < 2; ++slot) {
      const ValueId other = node.inputs[1 - slot];
      if (scope.scalar(node.inputs[slot]) == element && scope.broadcastsTo(node.inputs[slot], other)) return other;
    }
  }
  return none;
}

Outcome matchIdentity(const Scope& scope, const Node& node) {
  if (!node.domain.empty() || node.input(0) == none) return NoMatch{};
  const ValueId source = returnsFirstInput(scope, node) ? node.inputs[0] : besideNeutralElement(scope, node);
  return source == none ? Outcome(NoMatch{}) : Bypass{source};
}

}  // namespace

const Rule identities{.name = "identities",
                      .description = "Nodes that give back their input, such as Dropout or x * 1, are removed.",
                      .match = matchIdentity};

}  // namespace fusescope::rewriting
