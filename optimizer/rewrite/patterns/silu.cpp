// x Sigmoid(a x) -> Swish(x, alpha = a). That is SiLU where a is 1, and "quick GELU" where it is 1.702.
// ONNX Runtime fuses the two nodes itself, but not the operator, so an export leaves them unless it is asked.

#include "optimizer/rewrite/gates.h"
#include "optimizer/rewrite/rules.h"

namespace fusescope::rewriting {
namespace {

Outcome matchSilu(const Scope& scope, const Node& sigmoid) {
  return Gate::around(scope, {&sigmoid}, [](Gate& gate, const Cubic& argument) -> Outcome {
    if (argument != Cubic{0, argument[1]}) return NoMatch{};
    return gate.becomes({}, {0, 1}, "Swish", {{"alpha", static_cast<float>(argument[1])}});
  });
}

}  // namespace

const Rule silu{
    .about = {.name = "silu",
              .description = "x times the Sigmoid of x becomes one Swish node.",
              .kind = Kind::Recognition,
              .start = Start::NotInExports,
              .example = R"(
        g (float[4] x) => (float[4] y) { s = Sigmoid(x) y = Mul(x, s) })"},
    .roots = "Sigmoid",
    .match = matchSilu,
};

}  // namespace fusescope::rewriting
