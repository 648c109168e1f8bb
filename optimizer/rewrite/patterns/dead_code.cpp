// Removes a node whose results nothing reads. Going backwards takes a whole dead branch in one sweep.

#include <algorithm>

#include "optimizer/rewrite/rule.h"

namespace fusescope::rewriting {
namespace {

Outcome matchDead(const Scope& scope, const Node& node) {
  const bool needed = std::ranges::any_of(node.outputs, [&](ValueId output) {
    return output != none && (scope.value(output).isOutput || !scope.value(output).consumers.empty());
  });
  return needed ? Outcome(NoMatch{}) : Removal{};
}

}  // namespace

const Rule deadCode{.name = "dead-code",
                    .description = "Nodes and weights that no output depends on are removed.",
                    .match = matchDead,
                    .backwards = true};

}  // namespace fusescope::rewriting
