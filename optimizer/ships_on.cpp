#include "optimizer/ships_on.h"

#include <algorithm>

namespace fusescope {

bool hasEffect(const Option& option, const Recipe& recipe) {
  return !option.isOursAlone || !shipsOnOnnxRuntime(recipe);
}

bool hasEffect(const FusionSwitch& rule, const Recipe& recipe) {
  return rule.kind != FusionSwitch::Kind::Clustering || !shipsOnOnnxRuntime(recipe);
}

std::string_view remarkOn(const FusionSwitch& rule, const Recipe& recipe) {
  if (!hasEffect(rule, recipe)) return "it has no effect on ONNX Runtime";
  if (isOn(recipe, rule) && !isOn(recipe, rule, true)) return "exports leave it out, as it slows ONNX Runtime down";
  return rule.start == FusionSwitch::Start::Off ? "it is off unless you ask for it" : "";
}

std::vector<std::string_view> idleChoicesOf(const Recipe& recipe) {
  std::vector<std::string_view> names;
  for (const Option& option : options()) {
    if (!hasEffect(option, recipe) && option.get(recipe) != option.get({})) names.push_back(option.name);
  }
  for (const FusionSwitch& rule : fusionSwitches()) {
    const bool isNamed = recipe.fusionOff.contains(rule.name) || recipe.fusionOn.contains(rule.name) ||
                         std::ranges::contains(recipe.fusionOffAt | std::views::keys, rule.name);
    if (isNamed && !hasEffect(rule, recipe)) names.push_back(rule.name);
  }
  return names;
}

}  // namespace fusescope
