// The only place where other tools' names for options appear.

#include "optimizer/aliases.h"

#include "model/error.h"
#include "optimizer/option_values.h"

namespace fusescope {

std::span<const Alias> aliases() {
  constexpr std::pair<std::string_view, std::string_view> solFolder{"debug-dir", ".sol/debug"};
  static const std::vector<Alias> all{
      {"SOL", "onnx::debug", "true", {{"dump", "original"}, solFolder}},
      {"SOL", "compiler::debug_graph", "true", {{"dump", "optimized"}, solFolder}},
      {"SOL", "compiler::debug_text", "true", {{"dump", "schedule"}, solFolder}},
      {"SOL", "dfp::debug", "true", {{"dump", "dfp"}, solFolder}},
      {"SOL", "dfp::debug_details", "true", {{"dump", "dfp-details"}, solFolder}},
      {"SOL", "compiler::profile", "true", {{"cluster-times", "true"}}},
      {"SOL", "compiler::debug", "true", {{"debug-symbols", "true"}, {"checks", "true"}}},
      {"SOL", "jit::debug", "true", {{"debug-symbols", "true"}, {"checks", "true"}}},
      {"SOL", "reporting", "true", {{"dump", "reports"}}},
      {"ATC", "op_debug_level", "0", {}},
      {"ATC", "op_debug_level", "1", {{"dump", "kernels"}}},
      {"ATC", "op_debug_level", "2", {{"dump", "kernels"}, {"debug-symbols", "true"}, {"unoptimized-kernels", "true"}}},
      {"ATC", "op_debug_level", "3", {{"dump", "reports"}}},
      {"ATC", "op_debug_level", "4", {{"dump", "reports"}, {"dump", "kernels"}, {"dump", "schedule"}}},
      {"ATC", "log", "null", {{"log", "error"}}},
  };
  return all;
}

namespace {

void applyEffects(Recipe& recipe, const Alias& alias) {
  for (const auto& [name, value] : alias.effects) {
    const Option& option = *findOption(name);
    Option::Items items = option.get(recipe);
    if (option.type == Option::Type::List) {
      items.emplace_back(value);
    } else if (items == option.get(Recipe{})) {
      items = {std::string(value)};
    }
    option.assign(recipe, items);
  }
}

}  // namespace

bool applyAlias(Recipe& recipe, std::string_view name, std::string_view value) {
  std::vector<std::string_view> known;
  for (const Alias& alias : aliases()) {
    if (spelling::normalized(alias.name) != spelling::normalized(name)) continue;
    const bool isSwitch = alias.value == "true";
    if (isSwitch ? spelling::flagFrom(value) : alias.value == spelling::normalized(value)) {
      applyEffects(recipe, alias);
      return true;
    }
    if (isSwitch) return true;
    known.push_back(alias.value);
  }
  if (known.empty() || findOption(name)) return false;
  throw badInput("{}: '{}' is not one of {}", name, value, joined(known, ", ", std::identity()));
}

}  // namespace fusescope
