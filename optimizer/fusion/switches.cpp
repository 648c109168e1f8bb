#include "optimizer/fusion/switches.h"

#include "optimizer/dfp/rules.h"
#include "optimizer/rewrite/rule.h"

namespace fusescope {

std::span<const FusionSwitch> fusionSwitches() {
  static const std::vector<FusionSwitch> all = [] {
    std::vector<FusionSwitch> switches;
    for (const rewriting::Rule* rule : rewriting::rules()) switches.push_back({rule->name, rule->description});
    for (const dfp::Rule& rule : dfp::rules) {
      switches.push_back({rule.name, rule.description, FusionSwitch::Kind::Clustering});
    }
    return switches;
  }();
  return all;
}

}  // namespace fusescope
