#include "optimizer/precision/choices.h"

#include <algorithm>
#include <array>
#include <utility>

#include "optimizer/node_choices.h"
#include "optimizer/option_values.h"

namespace fusescope {

std::span<const std::string_view> precisionNames() {
  static constexpr auto names =
      std::to_array<std::string_view>({"own", "fp32", "int8-weights", "int4-weights", "fp16", "bf16", "int8"});
  return names;
}

std::string_view nameOf(Precision precision) { return precisionNames()[std::to_underlying(precision)]; }

Precision precisionNamed(std::string_view name) {
  const std::span names = precisionNames();
  return static_cast<Precision>(std::ranges::find(names, spelling::choiceFrom(name, names)) - names.begin());
}

Precision precisionOfType(ElementType type) {
  switch (type) {
    case ElementType::Float32: return Precision::Fp32;
    case ElementType::Float16: return Precision::Fp16;
    case ElementType::BFloat16: return Precision::Bf16;
    default: return Precision::Own;
  }
}

bool choosesPrecision(const Recipe& recipe) { return recipe.precisions.types != Precisions().types; }

void chooseFor(NodeChoices& choices, std::string_view what, const Model& original, std::span<const NodePath> nodes) {
  const std::set<NodePath> paths(nodes.begin(), nodes.end());
  std::erase_if(choices, [&](const auto& choice) { return paths.contains(choice.second.path); });
  if (what.empty()) return;
  for (NodeChoice& node : choicesOf(original, nodes)) choices.emplace(what, std::move(node));
}

}  // namespace fusescope
