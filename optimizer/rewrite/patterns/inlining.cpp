// A call of one of the model's own functions becomes the nodes of its body, where the other patterns can see them.

#include "optimizer/rewrite/bodies.h"
#include "optimizer/rewrite/rules.h"

namespace fusescope::rewriting {
namespace {

Outcome matchCall(const Scope& scope, const Node& call) {
  return call.function ? bodyInPlaceOf(scope, call, *call.function, call.inputs) : NoMatch{};
}

}  // namespace

const Rule inlining{
    .about = {.name = "inlining",
              .description = "A call of a function of the model's own becomes the nodes of its body.",
              .kind = Kind::CleanUp,
              .example = R"(
        g (float[4] x) => (float[4] y) { y = local.Squash(x) }
        <domain: "local", opset_import: ["": 18]> Squash (a) => (b) { t = Relu(a) b = Tanh(t) })"},
    .match = matchCall,
};

}  // namespace fusescope::rewriting
