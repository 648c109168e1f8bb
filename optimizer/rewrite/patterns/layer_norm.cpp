// d / sqrt(mean(d^2) + epsilon) * scale + shift, where d = x - mean(x) -> LayerNormalization(x, scale, shift).
// The means are over the last axes. The scale and the shift are optional.
//
// Keras reshapes x to [1, rows, size, 1], and gives BatchNormalization the mean and the variance of each row.

#include "optimizer/rewrite/layouts.h"
#include "optimizer/rewrite/normalization.h"
#include "optimizer/rewrite/rules.h"
#include "optimizer/rewrite/uniform.h"

namespace fusescope::rewriting {
namespace {

/// Whether the node is this reduction of `input`, over all axes of four but the second.
bool reducesRows(const Scope& scope, const Node* node, std::string_view op, ValueId input) {
  return node && node->is(op) && node->input(0) == input && scope.list(*node, 1, "axes") == Extents{0, 2, 3};
}

/// Whether a BatchNormalization's statistics are those of its own input, whose rows have `size` elements.
bool hasOwnStatistics(const Scope& scope, const Node& norm, std::int64_t size) {
  const Node* squeeze = scope.producer(norm.inputs[3]);
  const Node* mean = keepsOrder(scope, squeeze) ? scope.producer(squeeze->inputs[0]) : nullptr;
  const auto variance = scope.withNumber(scope.producer(norm.inputs[4]), "Div");
  const Node* squares =
      variance && variance->number == static_cast<double>(size) ? scope.producer(variance->tensor) : nullptr;
  const Node* deviation = squares ? scope.producer(squares->input(0)) : nullptr;
  return reducesRows(scope, mean, "ReduceMean", norm.inputs[0]) && scope.rank(mean->outputs[0]) == 4 &&
         isBinary(deviation, "Sub") && deviation->inputs == std::vector{norm.inputs[0], mean->outputs[0]} &&
         reducesRows(scope, squares, "ReduceSumSquare", deviation->outputs[0]);
}

Outcome matchRowsAsChannels(const Scope& scope, const Node& norm) {
  const Node* rows = scope.producer(norm.inputs[0], "Reshape");
  const Node* back = scope.reader(norm.outputs[0], "Reshape");
  if (!rows || !back || norm.inputs.size() != 5 || norm.outputs.size() != 1 || scope.rank(norm.inputs[0]) != 4)
    return NoMatch{};
  const ValueId x = rows->input(0);
  const std::optional<std::int64_t> size = (scope.dim(norm.inputs[0], 2) * scope.dim(norm.inputs[0], 3)).number();
  if (!size || scope.dim(norm.inputs[0], 0) != Dim(1) || !scope.sameShape(x, back->outputs[0]) ||
      !scope.fitsFloat32(x) || !hasOwnStatistics(scope, norm, *size) ||
      uniformOf(scope, norm.inputs[1], INT64_MAX) != 1.0 || uniformOf(scope, norm.inputs[2], INT64_MAX) != 0.0) {
    return NoMatch{};
  }
  Dim inner = 1;
  std::size_t axes = 0;
  while (inner != Dim(*size) && std::cmp_less(axes, scope.rank(x)))
    inner = inner * scope.dim(x, -static_cast<std::int64_t>(++axes));
  if (inner != Dim(*size) || axes == 0) return refuse("its rows are not the last axes of '{}'", scope.name(x));
  const Normalization found{
      .x = x, .isCentred = true, .epsilon = norm.attribute("epsilon", 1e-5F), .last = back, .nodes = {&norm, back}};
  return found.overLastAxes(scope, axes);
}

Outcome matchLayerNorm(const Scope& scope, const Node& root) {
  if (root.is("BatchNormalization")) return matchRowsAsChannels(scope, root);
  const std::optional<Normalization> found = Normalization::around(scope, root);
  return found && found->isCentred ? found->asOneNode(scope) : NoMatch{};
}

}  // namespace

const Rule layerNorm{
    .about = {.name = "layer-norm",
              .description = "A normalization that is spelled out with means becomes one LayerNormalization.",
              .kind = Kind::Recognition,
              .example = R"(
        g (float[2,4] x, float[4] w) => (float[2,4] y) <int64[1] last = {-1}, float epsilon = {0.00001}>
        { m = ReduceMean(x, last) d = Sub(x, m) q = Mul(d, d) v = ReduceMean(q, last) p = Add(v, epsilon) s = Sqrt(p)
          n = Div(d, s) y = Mul(n, w) })"},
    .roots = "Sqrt Pow BatchNormalization",
    .match = matchLayerNorm,
};

}  // namespace fusescope::rewriting
