// From names and values, as they are typed, to a Recipe.
#include <algorithm>
#include <ranges>

#include "model/error.h"
#include "model/near_names.h"
#include "optimizer/aliases.h"
#include "optimizer/importers/precision_aliases.h"
#include "optimizer/option_values.h"

namespace fusescope {
namespace {

void applyEffects(Recipe& recipe, const Alias& alias) {
  for (const auto& [name, value] : alias.effects) {
    const Option& option = *findOption(name);
    Option::Items items = option.get(recipe);
    if (option.type == Option::Type::List) {
      items.emplace_back(value);
    } else if (alias.overrides || items == option.get(Recipe{})) {
      items = {std::string(value)};
    }
    option.assign(recipe, items);
  }
}

void applyImporter(const Alias& alias, const Import& import) {
  try {
    alias.import ? alias.import(import.recipe, import.value) : alias.importSome(import);
  } catch (const Error& error) {
    throw badInput("{}: {}", alias.family.empty() ? alias.name : import.name, error.what());
  }
}

bool isCalled(const Alias& alias, std::string_view name) {
  if (!alias.family.empty()) return spelling::normalized(name).starts_with(alias.family);
  return spelling::normalized(alias.name) == spelling::normalized(name);
}

/// False if this is no alias. Throws if it is one, but has no such value.
bool applyAlias(const Import& import) {
  const std::string_view name = import.name;
  std::vector<std::string_view> known;
  for (const Alias& alias : aliases()) {
    if (!isCalled(alias, name)) continue;
    if (alias.import || alias.importSome) {
      applyImporter(alias, import);
      return true;
    }
    const bool isSwitch = alias.value == "true";
    if (isSwitch ? spelling::flagFrom(import.value)
                 : spelling::normalized(alias.value) == spelling::normalized(import.value)) {
      applyEffects(import.recipe, alias);
      return true;
    }
    if (isSwitch) return true;
    known.push_back(alias.value);
  }
  if (known.empty() || findOption(name)) return false;
  throw badInput("{}: '{}' is not one of {}", name, import.value, joined(known, ", ", std::identity()));
}

Option::Items splitItems(const Option& option, std::string_view text) {
  if (option.type != Option::Type::List) return {std::string(text)};
  Option::Items items(1);
  for (const char letter : text) {
    if (letter != option.separator) {
      items.back() += letter;
    } else if (items.back().ends_with('\\')) {
      items.back().back() = letter;
    } else {
      items.emplace_back();
    }
  }
  for (std::string& item : items) item = std::string(spelling::trimmed(item));
  std::erase(items, "");
  return items;
}

void applySetting(const Import& import) {
  const std::string_view name = import.name;
  if (applyAlias(import)) return;
  if (const Option* option = findOption(name)) {
    option->assign(import.recipe, splitItems(*option, import.value));
    return;
  }
  std::vector<std::string_view> names;
  for (const Option& option : options()) names.push_back(option.name);
  for (const Alias& alias : aliases()) {
    if (names.back() != alias.name) names.push_back(alias.name);
  }
  throw badInput("there is no option '{}'{}", name, suggestion(name, names));
}

/// Ours come before all aliases.
std::ptrdiff_t turnOf(const Setting& setting) {
  const std::span all = aliases();
  if (findOption(setting.name)) return -1;
  return std::ranges::find_if(all, [&](const Alias& alias) { return isCalled(alias, setting.name); }) - all.begin();
}

}  // namespace

std::vector<std::string> setOptions(Recipe& recipe, std::vector<Setting> settings, const ModelSource& model) {
  requireCompatible(settings);
  std::ranges::stable_sort(settings, {}, turnOf);
  Recipe changed = recipe;
  std::vector<std::string> said;
  for (const Setting& setting : settings) applySetting({changed, setting.name, setting.value, settings, model, said});
  for (const Setting& setting : settings) {
    const Option* option = findOption(setting.name);
    if (option && option->name == "loss" && !changed.edits.training)
      said.emplace_back("'loss' has no effect without --training");
  }
  recipe = std::move(changed);

  std::vector<std::string> warnings;
  for (std::string& warning : said) {
    if (!std::ranges::contains(warnings, warning)) warnings.push_back(std::move(warning));
  }
  return warnings;
}

bool isOptionName(std::string_view name) {
  return findOption(name) || std::ranges::any_of(aliases(), [&](const Alias& alias) { return isCalled(alias, name); });
}

void setOption(Recipe& recipe, std::string_view name, std::string_view text, std::vector<std::string>* warnings) {
  const std::vector<std::string> said = setOptions(recipe, {{std::string(name), std::string(text)}});
  if (warnings) warnings->append_range(said);
}

}  // namespace fusescope
