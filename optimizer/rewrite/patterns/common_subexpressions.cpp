// Of two nodes with the same operator, attributes and inputs, the later one goes.

#include <algorithm>
#include <ranges>

#include "optimizer/rewrite/rules.h"
#include "optimizer/rewrite/signatures.h"

namespace fusescope::rewriting {
namespace {

Outcome matchRepeat(const Scope& scope, const Node& node) {
  // A repeat shares each of its inputs.
  const auto isShared = [&](ValueId input) { return input == none || scope.value(input).consumers.size() > 1; };
  if (node.inputs.empty() || !std::ranges::all_of(node.inputs, isShared) || mayVary(node) || node.is("Identity"))
    return NoMatch{};
  // Runtimes look for a pair of these round each quantized operator.
  if (scope.exporting && isAnyOf(&node, "QuantizeLinear DequantizeLinear")) return NoMatch{};
  std::optional<std::string> key = signatureOf(node);
  if (!key) return NoMatch{};
  std::vector<ValueId> inputs = node.inputs;
  if (isAnyOf(&node, "Add Mul And Or Equal")) std::ranges::sort(inputs);
  for (const ValueId input : inputs) *key += ' ' + std::to_string(input);
  for (const ValueId output : node.outputs) *key += output == none ? '-' : '+';

  const Node& first = scope.graph.nodes[scope.firstWith(std::move(*key), scope.idOf(node))];
  const auto isThere = [&](ValueId output) {
    return output == none || scope.value(output).producer == scope.idOf(first);
  };
  if (&first == &node || !std::ranges::all_of(first.outputs, isThere)) return NoMatch{};
  Replacement result(scope, {&node});
  for (const auto [old, now] : std::views::zip(node.outputs, first.outputs)) result.gives(old, now);
  return result;
}

}  // namespace

const Rule commonSubexpressions{
    .about = {.name = "common-subexpressions",
              .description = "What is computed twice from the same inputs is computed once.",
              .kind = Kind::CleanUp,
              .example = R"(
        g (float[4] x) => (float[4] y) { a = Exp(x) b = Exp(x) y = Mul(a, b) })"},
    .match = matchRepeat,
};

}  // namespace fusescope::rewriting
