// Options, ours and other tools'. Each line is `name=value`, up to one whose value is FILE: the rest is that file.

#include "optimizer/options.h"

#include "optimizer/aliases.h"
#include "optimizer/plan.h"
#include "optimizer/rewrite/rewrite.h"
#include "profiler/inputs.h"
#include "profiler/settling.h"
#include "tests/fuzz/targets/mutations.h"

namespace fusescope::fuzz {
namespace {

std::vector<Setting> settingsIn(std::string_view input) {
  std::vector<Setting> settings;
  while (!input.empty()) {
    const auto [line, rest] = splitHeading(input);
    const std::string_view name = line.substr(0, line.find('='));
    const std::string_view value = line.substr(std::min(name.size() + 1, line.size()));
    if (!findOption(name) && value.contains('/')) throw badInput("an importer is not to read files all over the disk");
    const bool isFile = value == "FILE";
    settings.emplace_back(std::string(name), isFile ? scratchFile("options", rest).string() : std::string(value));
    input = isFile ? "" : rest;
  }
  return settings;
}

void applyOptions(std::string_view input) {
  Recipe recipe;
  setOptions(recipe, settingsIn(input), subjectModel);
  recipeFromJson(toJson(recipe));

  recipe = settleShapes(subjectModel(), recipe);
  recipe.inputShapes = suggestShapes(applyEdits(subjectModel(), recipe.edits), recipe.inputShapes, recipe.shaping);
  // Planning is much slower than parsing, so it is kept for the options that it parses or calculates with.
  const bool shapesThePlan = recipe.edits != Edits() || recipe.tuning != Tuning() || recipe.memory.budget != 0 ||
                             input.contains("shape") || !recipe.precisions.calibration.ranges.empty();
  if (shapesThePlan) makePlan(subjectModel(), recipe, Target{.threads = 4});
}

Inputs everyOption(int stride) {
  Inputs inputs;
  for (const Option& option : options()) {
    const std::string value = option.choices.empty() ? option.text(Recipe()) : std::string(option.choices.back());
    inputs.push_back(formatted("{}={}", option.name, value));
  }
  for (const Alias& alias : aliases()) {
    if (alias.value != "FILE") inputs.push_back(formatted("{}={}", alias.name, alias.value));
  }
  return {std::from_range, inputs | std::views::stride(stride)};
}

}  // namespace

FuzzTarget optionsTarget() { return {"options", applyOptions, everyOption, mutateTokens}; }

}  // namespace fusescope::fuzz
