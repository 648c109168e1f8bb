// Exporters compute each shape anew from Shape, Gather, Unsqueeze and Concat. Inference knows the results in terms of
// the inputs' open dimensions, so most of that can go while those dimensions stay open:
//   Reshape(x, [batch, sequence, 12, 32]) -> Reshape(x, [0, 0, 12, 32]), and likewise Expand;
//   a list of sizes that has been computed before is not computed again;
//   one that is a part of an input's shape is read from there.

#include <algorithm>

#include "optimizer/rewrite/layouts.h"
#include "optimizer/rewrite/rules.h"

namespace fusescope::rewriting {
namespace {

Outcome withConstantTarget(const Scope& scope, const Node& reshape) {
  const Shape* shape = scope.shape(reshape.outputs[0]);
  std::optional<Extents> target = shape ? reshapeTarget(scope.shape(reshape.inputs[0]), *shape) : std::nullopt;
  if (!target) return NoMatch{};
  Replacement result(scope, {&reshape});
  return result.makes(reshape, "Reshape", {reshape.inputs[0], result.list("shape", *target)});
}

Outcome withConstantExpansion(const Scope& scope, const Node& expand) {
  const Shape* shape = scope.shape(expand.outputs[0]);
  if (!shape) return NoMatch{};
  Extents target;
  for (std::int64_t axis = -std::ssize(*shape); axis < 0; ++axis) {
    const Dim size = scope.dim(expand.outputs[0], axis);
    target.push_back(size == scope.dim(expand.inputs[0], axis) ? 1 : size.number().value_or(-1));
  }
  if (std::ranges::contains(target, -1)) return NoMatch{};
  Replacement result(scope, {&expand});
  return result.makes(expand, "Expand", {expand.inputs[0], result.list("shape", target)});
}

/// The sizes as a Shape of one of the graph's inputs.
Outcome readFromInput(const Scope& scope, const Node& node, const Shape& sizes) {
  constexpr int firstWithRanges = 15;
  if (node.is("Shape") || scope.rank(node.outputs[0]) != 1 || scope.element(node.outputs[0]) != ElementType::Int64)
    return NoMatch{};
  for (const ValueId input : scope.graph.inputs) {
    const Shape* shape = scope.shape(input);
    if (!shape) continue;
    if (*shape == sizes) return Replacement(scope, {&node}).makes(node, "Shape", {input});
    const auto found = std::ranges::search(*shape, sizes);
    if (found.empty() || scope.opset < firstWithRanges) continue;
    const std::int64_t start = found.begin() - shape->begin();
    return Replacement(scope, {&node})
        .makes(node, "Shape", {input}, {{"start", start}, {"end", start + std::ssize(sizes)}});
  }
  return NoMatch{};
}

Outcome matchShapeArithmetic(const Scope& scope, const Node& node) {
  if (node.outputs.size() != 1 || node.outputs[0] == none) return NoMatch{};
  const Value& result = scope.value(node.outputs[0]);
  if (result.symbolic && std::ranges::all_of(*result.symbolic, &Dim::isKnown) && !node.is("Identity")) {
    const ValueId first = scope.firstWith(result.type.toString() + toString(*result.symbolic), node.outputs[0]);
    const Value& earlier = scope.value(first);
    if (&earlier != &result && earlier.producer != none && earlier.symbolic == result.symbolic)
      return bypass(scope, node, first);
    return readFromInput(scope, node, *result.symbolic);
  }
  if (node.input(0) == none || node.input(1) == none || scope.constant(node.inputs[1])) return NoMatch{};
  if (node.is("Reshape")) return withConstantTarget(scope, node);
  return node.is("Expand") ? withConstantExpansion(scope, node) : NoMatch{};
}

}  // namespace

const Rule shapeFolding{
    .about = {.name = "shape-folding",
              .description = "Arithmetic on shapes is worked out in advance, while open dimensions stay open.",
              .kind = Kind::CleanUp,
              .example = R"(
        g (float[N,6] x) => (float[N,2,3] y) <int64[1] first = {0}, int64[2] rest = {2, 3}>
        { s = Shape(x) n = Gather(s, first) t = Concat<axis=0>(n, rest) y = Reshape(x, t) })"},
    .match = matchShapeArithmetic,
};

}  // namespace fusescope::rewriting
