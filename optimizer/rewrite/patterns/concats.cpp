// Concat(a, Concat(b, c)) -> Concat(a, b, c) on the same axis. Empty inputs go, and parts that were cut from one
// tensor and are put together again in their order become that tensor.

#include <algorithm>

#include "optimizer/rewrite/layouts.h"
#include "optimizer/rewrite/rules.h"

namespace fusescope::rewriting {
namespace {

constexpr std::size_t mostInputs = 256;

std::int64_t axisOf(const Scope& scope, const Node& concat) {
  const auto axis = concat.attribute<std::int64_t>("axis", 0);
  return axis < 0 && scope.rank(concat.outputs[0]) > 0 ? axis + scope.rank(concat.outputs[0]) : axis;
}

/// The tensor that the inputs are the parts of, or `none`.
ValueId wholeOf(const Scope& scope, const Node& concat, std::int64_t axis) {
  const Node* split = scope.splitter(concat.inputs[0]);
  if (split && split->outputs == concat.inputs &&
      scope.axisOf(split->input(0), split->attribute<std::int64_t>("axis", 0)) == axis) {
    return axis < 0 ? none : split->inputs[0];
  }
  Stretch whole{.axis = axis};
  for (const ValueId input : concat.inputs) {
    const std::optional<Stretch> part = stretchOf(scope, input);
    if (!part || part->axis != axis || part->start != whole.end || part->end < part->start ||
        (whole.source != none && part->source != whole.source)) {
      return none;
    }
    whole = *part;
  }
  return scope.dim(whole.source, axis) == Dim(whole.end) ? whole.source : none;
}

Outcome matchConcats(const Scope& scope, const Node& concat) {
  const std::int64_t axis = axisOf(scope, concat);
  if (const ValueId whole = wholeOf(scope, concat, axis); whole != none) return bypass(scope, concat, whole);
  std::vector<ValueId> inputs;
  for (const ValueId input : concat.inputs) {
    const Node* inner = scope.privateProducer(input, "Concat");
    if (inner && axisOf(scope, *inner) == axis) {
      inputs.append_range(inner->inputs);
    } else if (scope.dim(input, axis) != Dim(0)) {
      inputs.push_back(input);
    }
  }
  if (inputs.empty() || inputs == concat.inputs) return NoMatch{};
  if (inputs.size() > std::max(mostInputs, concat.inputs.size()))
    return refuse("it would have more than {} inputs", mostInputs);
  return rewired(scope, concat, inputs);
}

}  // namespace

const Rule concats{
    .about = {.name = "concats",
              .description = "Nested Concats become one, and parts that are put back together are never cut.",
              .kind = Kind::CleanUp,
              .example = R"(
        g (float[2] a, float[2] b, float[2] c) => (float[6] y) { i = Concat<axis=0>(a, b) y = Concat<axis=0>(i, c) })"},
    .roots = "Concat",
    .match = matchConcats,
};

}  // namespace fusescope::rewriting
