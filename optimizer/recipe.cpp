#include "optimizer/recipe.h"

#include <nlohmann/json.hpp>

#include "model/error.h"
#include "model/system/files.h"
#include "model/text_file.h"
#include "optimizer/json_text.h"
#include "optimizer/native_code.h"
#include "optimizer/options.h"

namespace fusescope {
namespace {

using RecipeJson = nlohmann::ordered_json;

constexpr int recipeVersion = 1;
constexpr std::size_t maxRecipeBytes = 16 << 20;

RecipeJson jsonOf(const Option& option, const Option::Items& items) {
  switch (option.type) {
    case Option::Type::Flag: return items[0] == "true";
    case Option::Type::Integer: return std::stoll(items[0]);
    case Option::Type::Text: return items[0];
    case Option::Type::List: return items;
  }
  std::unreachable();
}

std::string textOfScalar(const RecipeJson& value, std::string_view key) {
  if (value.is_string()) return value.get<std::string>();
  if (value.is_number_float()) return formatted("{}", value.get<double>());  // 2.0 is "2"
  if (value.is_number() || value.is_boolean()) return value.dump();
  throw badInput("{}: its value cannot be of type {}", key, value.type_name());
}

void readOption(Recipe& recipe, const std::string& key, const RecipeJson& value) {
  const Option* option = findOption(key);
  if (!option || !value.is_array()) {
    setOption(recipe, key, option || value.is_string() ? textOfScalar(value, key) : value.dump());
    return;
  }
  Option::Items items;
  for (const RecipeJson& item : value) items.push_back(textOfScalar(item, key));
  option->assign(recipe, items);
}

}  // namespace

// A provider's settings can name a library too, or a file to write.
Recipe withoutNativeCode(Recipe recipe) {
  recipe.running.customOps.clear();
  recipe.running.remote.clear();
  for (std::string& provider : recipe.running.providers) provider = provider.substr(0, provider.find(':'));
  return recipe;
}

void requireNoNativeCode(const Recipe& recipe) {
  if (recipe.running == withoutNativeCode(recipe).running) return;
  throw badInput(
      "a recipe cannot hold custom-ops or a provider's settings, which load code, or a remote machine; take them out "
      "and, if you trust them, give them as options");
}

std::string toJson(const Recipe& recipe) {
  RecipeJson changed = RecipeJson::object();
  for (const Option& option : options()) {
    const Option::Items items = option.get(recipe);
    if (items != option.get(Recipe{})) changed[option.name] = jsonOf(option, items);
  }
  const RecipeJson document{{"version", recipeVersion}, {"options", changed}};
  return document.dump(2, ' ', false, RecipeJson::error_handler_t::replace) + "\n";
}

Recipe recipeFromJson(std::string_view json) {
  if (json.size() > maxRecipeBytes) throw badInput("a recipe is at most {} MiB", maxRecipeBytes >> 20);
  const RecipeJson document = parsedJson(json);
  const RecipeJson& version = jsonAt(document, "version");
  const RecipeJson& chosen = jsonAt(document, "options");
  if (!version.is_number() || !chosen.is_object())
    throw badInput("it is not a recipe, which has a number 'version' and an object 'options'");
  if (version != recipeVersion)
    throw badInput("it has version {}, and this Fusescope reads version {}", version.dump(), recipeVersion);
  Recipe recipe;
  for (const auto& [key, value] : chosen.items()) readOption(recipe, key, value);
  return recipe;
}

Recipe readRecipe(const std::filesystem::path& file) {
  const MappedFile mapped(file);
  try {
    Recipe recipe = recipeFromJson(decodedText(mapped.text()));
    requireNoNativeCode(recipe);
    return recipe;
  } catch (const Error& error) {
    throw badInput("{}: {}", file.string(), error.what());
  }
}

void writeRecipe(const Recipe& recipe, const std::filesystem::path& file) {
  writeFile(file, toJson(withoutNativeCode(recipe)));
}

}  // namespace fusescope
