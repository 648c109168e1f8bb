#include "model/gradients/rule.h"

#include <algorithm>

namespace fusescope::gradients {

const Rules& allRules() {
  static const Rules all = [] {
    Rules rules;
    for (const auto family :
         {convolutionRules, elementWiseRules, layoutRules, matrixRules, normalizationRules, poolingRules}) {
      rules.append_range(family());
    }
    return rules;
  }();
  return all;
}

const Rule* findRule(const Node& node) {
  const auto found = std::ranges::find_if(allRules(), [&](const Rule& rule) { return node.is(rule.op); });
  return found == allRules().end() ? nullptr : &*found;
}

}  // namespace fusescope::gradients
