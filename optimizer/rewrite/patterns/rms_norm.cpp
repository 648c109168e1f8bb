// x / sqrt(mean(x^2) + epsilon) * scale -> RMSNormalization(x, scale). The mean is over the last axes.

#include "optimizer/rewrite/normalization.h"
#include "optimizer/rewrite/rules.h"

namespace fusescope::rewriting {
namespace {

Outcome matchRmsNorm(const Scope& scope, const Node& root) {
  const std::optional<Normalization> found = Normalization::around(scope, root);
  return found && !found->isCentred ? found->asOneNode(scope) : NoMatch{};
}

}  // namespace

const Rule rmsNorm{
    .about = {.name = "rms-norm",
              .description = "A division by the root of the mean square becomes one RMSNormalization.",
              .kind = Kind::Recognition,
              .example = R"(
        g (float[2,4] x, float[4] w) => (float[2,4] y) <int64[1] last = {-1}, float epsilon = {0.00001}>
        { q = Mul(x, x) v = ReduceMean(q, last) p = Add(v, epsilon) s = Sqrt(p) n = Div(x, s) y = Mul(n, w) })"},
    .roots = "Sqrt Pow",
    .match = matchRmsNorm,
};

}  // namespace fusescope::rewriting
