// Removes a node whose results nothing reads, and with it all that only it needed.

#include <algorithm>

#include "optimizer/rewrite/rules.h"

namespace fusescope::rewriting {
namespace {

Outcome matchDead(const Scope& scope, const Node& node) {
  if (node.outputs.empty() || std::ranges::any_of(node.outputs, [&](ValueId output) { return scope.isUsed(output); }))
    return NoMatch{};
  return Replacement(scope, {&node});
}

}  // namespace

const Rule deadCode{
    .about = {.name = "dead-code",
              .description = "Nodes that no output depends on are removed.",
              .kind = Kind::CleanUp,
              .example = R"(
        g (float[4] x) => (float[4] y) { a = Neg(x) b = Exp(a) y = Relu(x) })"},
    .match = matchDead,
    .backwards = true,
    .anyOpset = true,
};

}  // namespace fusescope::rewriting
