// If(true, then, else) -> then

#include "optimizer/rewrite/bodies.h"
#include "optimizer/rewrite/rules.h"

namespace fusescope::rewriting {
namespace {

Outcome matchIf(const Scope& scope, const Node& node) {
  const std::optional<double> condition = scope.scalar(node.inputs[0]);
  const auto* branch = condition ? node.find<GraphPtr>(*condition != 0 ? "then_branch" : "else_branch") : nullptr;
  return branch ? bodyInPlaceOf(scope, node, **branch, {}) : NoMatch{};
}

}  // namespace

const Rule constantIf{
    .about = {.name = "constant-if",
              .description = "An If whose condition is always the same becomes the branch that it takes.",
              .kind = Kind::CleanUp,
              .example = R"(
        g (float[4] x) => (float[4] y) <bool c = {1}> {
          y = If(c) <then_branch = a () => (float[4] p) { p = Relu(x) }, else_branch = b () => (float[4] q) { q = Neg(x) }> })"},
    .roots = "If",
    .match = matchIf,
};

}  // namespace fusescope::rewriting
