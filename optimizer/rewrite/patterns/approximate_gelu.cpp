// Gelu(x) -> Gelu(x, approximate = "tanh"). It starts off, as it changes each result by up to 0.0005.

#include "optimizer/rewrite/rules.h"

namespace fusescope::rewriting {
namespace {

Outcome matchExactGelu(const Scope& scope, const Node& gelu) {
  if (gelu.attribute<std::string>("approximate", "none") != "none") return NoMatch{};
  return Replacement(scope, {&gelu}).makes(gelu, "Gelu", gelu.inputs, {{"approximate", std::string("tanh")}});
}

}  // namespace

const Rule approximateGelu{
    .about = {.name = "approximate-gelu",
              .description = "An exact Gelu becomes the approximation with tanh, which differs by up to 0.0005.",
              .kind = Kind::Recognition,
              .start = Start::Off,
              .example = R"(
        g (float[4] x) => (float[4] y) { y = Gelu(x) })"},
    .roots = "Gelu",
    .match = matchExactGelu,
};

}  // namespace fusescope::rewriting
