// x/2 (1 + erf(x / sqrt 2))                     -> Gelu(x)
// x/2 (1 + tanh(sqrt(2/pi) (x + 0.044715 x^3))) -> Gelu(x, approximate = "tanh")

#include <numbers>

#include "optimizer/rewrite/gates.h"
#include "optimizer/rewrite/rules.h"

namespace fusescope::rewriting {
namespace {

Outcome matchGelu(const Scope& scope, const Node& curve) {
  return Gate::around(scope, {&curve}, [&](Gate& gate, const Cubic& argument) -> Outcome {
    // Both curves are odd, and TensorFlow turns the sign twice.
    const double sign = argument[1] < 0 ? -1 : 1;
    const double slope = sign * std::numbers::sqrt2 * std::numbers::inv_sqrtpi;
    const bool exact = curve.is("Erf");
    if (!gate.isClose(argument, exact ? Cubic{0, sign / std::numbers::sqrt2} : Cubic{0, slope, 0, slope * 0.044715}))
      return NoMatch{};
    Replacement::Attributes attributes;
    if (!exact) attributes.push_back({"approximate", std::string("tanh")});
    return gate.becomes({0, 0.5}, {0, sign / 2}, "Gelu", attributes);
  });
}

}  // namespace

const Rule gelu{
    .about = {.name = "gelu",
              .description = "GELU that is spelled out with Erf or Tanh becomes one Gelu node.",
              .kind = Kind::Recognition,
              .example = R"(
        g (float[4] x) => (float[4] y) <float root = {1.4142135}, float one = {1}, float half = {0.5}>
        { a = Div(x, root) e = Erf(a) p = Add(e, one) m = Mul(x, p) y = Mul(m, half) })"},
    .roots = "Erf Tanh",
    .match = matchGelu,
};

}  // namespace fusescope::rewriting
