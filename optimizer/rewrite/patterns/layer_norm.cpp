// d / sqrt(mean(d^2) + epsilon) * scale + shift, where d = x - mean(x) -> LayerNormalization(x, scale, shift).
// The means are over the last axes. The scale and the shift are optional.

#include "optimizer/rewrite/normalization.h"
#include "optimizer/rewrite/rules.h"

namespace fusescope::rewriting {
namespace {

Outcome matchLayerNorm(const Scope& scope, const Node& root) {
  const std::optional<Normalization> found = Normalization::around(scope, root);
  if (!found || !found->isCentred) return NoMatch{};
  if (const auto reason = found->obstacleToLastAxes(scope)) return Refusal{*reason};
  return found->overLastAxes(scope);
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
    .roots = "Sqrt Pow",
    .match = matchLayerNorm,
};

}  // namespace fusescope::rewriting
