#include "optimizer/fusion/switch_file.h"

#include <nlohmann/json.hpp>

#include <algorithm>

#include "model/near_names.h"
#include "model/system/files.h"
#include "optimizer/fusion/switches.h"
#include "optimizer/importers/fusion_passes.h"
#include "optimizer/importers/option_file.h"
#include "optimizer/json_text.h"
#include "optimizer/option_values.h"

namespace fusescope {
namespace {

using Json = nlohmann::ordered_json;
using spelling::normalized;
using spelling::trimmed;

constexpr std::string_view rewritesKey = "GraphFusion";
constexpr std::string_view clusteringKey = "UBFusion";

struct PassState {
  std::string section;  ///< empty in the form with lines
  std::string name;
  bool on = false;
};

std::string_view sectionOf(const FusionSwitch& fusion) {
  return fusion.kind == FusionSwitch::Kind::Clustering ? clusteringKey : rewritesKey;
}

bool stateFrom(std::string_view name, std::string_view text) {
  const std::string word = normalized(trimmed(text));
  if (word != "on" && word != "off" && word != "true" && word != "false")
    throw badInput("'{}' is '{}', and not on or off", name, text);
  return word == "on" || word == "true";
}

std::vector<PassState> settingsInLines(std::string_view text) {
  std::vector<PassState> settings;
  importing::forEachPair(text, "a name, a colon, and on or off", [&](std::string_view name, std::string_view state) {
    settings.push_back({"", std::string(name), stateFrom(name, state)});
  });
  return settings;
}

std::vector<PassState> settingsInJson(std::string_view text) {
  const Json whole = parsedJson(text);
  if (!whole.is_object() || whole.size() != 1 || normalized(whole.begin().key()) != "switch" ||
      !whole.front().is_object()) {
    throw badInput(R"(it is not of the form {{"Switch": {{"{}": {{...}}, "{}": {{...}}}}}})", rewritesKey,
                   clusteringKey);
  }
  std::vector<PassState> settings;
  for (const auto& [key, passes] : whole.front().items()) {
    const std::string_view section = normalized(key) == normalized(rewritesKey) ? rewritesKey : clusteringKey;
    if (normalized(key) != normalized(section))
      throw badInput("'{}' is neither {} nor {}", key, rewritesKey, clusteringKey);
    if (!passes.is_object()) throw badInput("'{}' does not hold names with on or off", key);
    for (const auto& [name, state] : passes.items()) {
      settings.push_back({std::string(section), std::string(trimmed(name)),
                          stateFrom(name, state.is_string() ? state.get<std::string>() : state.dump())});
    }
  }
  return settings;
}

std::vector<PassState> settingsIn(const std::filesystem::path& file) {
  std::vector<PassState> settings;
  importing::readText(file, [&](std::string_view text) {
    const bool isJson = trimmed(text).find_first_of("{[/") == 0;  // the last starts a comment
    settings = isJson ? settingsInJson(text) : settingsInLines(text);
  });
  return settings;
}

/// "on" leaves each switch as it starts, as it does in the other tool.
void setAll(Recipe& recipe, const PassState& setting) {
  for (const FusionSwitch& each : fusionSwitches()) {
    if (!setting.section.empty() && sectionOf(each) != setting.section) continue;
    if (!setting.on || each.start != FusionSwitch::Start::Off)
      recipe = withSwitches(recipe, {&each.name, 1}, setting.on);
  }
}

}  // namespace

std::vector<std::string> readSwitchFile(Recipe& recipe, const std::filesystem::path& file) {
  std::vector<PassState> settings = settingsIn(file);
  const auto isAll = [](const PassState& setting) { return normalized(setting.name) == "all"; };
  std::ranges::stable_partition(settings, isAll);  // a pass that is named wins
  std::vector<std::string> warnings;
  if (settings.empty()) warnings.push_back(formatted("'{}' names no fusion", file.string()));
  std::map<std::string_view, bool> named;
  for (const PassState& setting : settings) {
    if (isAll(setting)) {
      setAll(recipe, setting);
      continue;
    }
    const std::vector<std::string_view> names = switchesForPass(setting.name);
    if (names.empty()) {
      warnings.push_back(formatted("'{}' in '{}' stands for no fusion of ours, so it is ignored{}", setting.name,
                                   file.string(), suggestion(setting.name, passNames())));
    }
    // Several passes can stand for one switch, which is then on only if all are.
    for (const std::string_view name : names) named[name] = setting.on && (!named.contains(name) || named[name]);
  }
  for (const auto& [name, on] : named) {
    recipe = withSwitches(recipe, {&name, 1}, on);
    if (on && findSwitch(name)->start != FusionSwitch::Start::On) recipe.fusionOn.emplace(name);
  }
  return warnings;
}

void writeSwitchFile(const Recipe& recipe, const std::filesystem::path& file) {
  Json sections = Json::object();
  for (const FusionSwitch& each : fusionSwitches()) {
    Json& section = sections[std::string(sectionOf(each))];
    if (section.is_null()) section = Json::object();
    if (isOn(recipe, each) == isOn({}, each) && isOn(recipe, each, true) == isOn({}, each, true)) continue;
    section[std::string(passForSwitch(each.name))] = isOn(recipe, each) ? "on" : "off";
  }
  writeFile(file, Json{{"Switch", sections}}.dump(2) + "\n");
}

}  // namespace fusescope
