#include "ui/document/precision_choices.h"

#include "model/units.h"
#include "optimizer/node_choices.h"
#include "optimizer/options.h"
#include "optimizer/precision/choices.h"
#include "ui/widgets/strings.h"

namespace fusescope::ui {
namespace {

QString describePrecisionStep(std::string_view what, std::string_view name) {
  return shown(name.empty() ? formatted("taking back the precision of {}", what)
                            : formatted("setting {} to {}", what, name));
}

}  // namespace

void choosePrecisionAt(Document& document, std::span<const NodePath> nodes, std::string_view name) {
  document.editRecipe(describePrecisionStep(counted(std::ssize(nodes), "node"), name), "No precision was set",
                      [&](Recipe& recipe) {
                        recipe = withNodesLocated(recipe, document.source());
                        chooseFor(recipe.precisions.types.byNode, name, document.source(), nodes);
                      });
}

void choosePrecisionOf(Document& document, const std::string& type, std::string_view name) {
  Recipe recipe = document.recipe();
  recipe.precisions.types.byType.erase(type);
  if (!name.empty()) recipe.precisions.types.byType.emplace(type, name);
  document.setRecipe(recipe, describePrecisionStep("every " + type, name));
}

void chooseModelPrecision(Document& document, std::string_view name) {
  Recipe recipe = document.recipe();
  recipe.precisions.types.all = name.empty() ? nameOf(Precision::Own) : name;
  document.setRecipe(recipe, describePrecisionStep("the model", name));
}

void clearPrecisions(Document& document) {
  Recipe recipe = document.recipe();
  recipe.precisions.types = Precisions().types;
  recipe.precisions.keptNodes.clear();
  recipe.precisions.keptTypes.clear();
  document.setRecipe(recipe, "clearing the precisions");
}

NodeChoices locatedPrecisions(const Document& document) {
  Recipe chosen;
  chosen.precisions.types.byNode = document.recipe().precisions.types.byNode;
  if (chosen.precisions.types.byNode.empty()) return {};
  try {
    return withNodesLocated(chosen, document.source()).precisions.types.byNode;
  } catch (const Error&) {
    return {};  // planning meets the same error, and reports it
  }
}

std::optional<std::string> precisionChosenAt(const Document& document, std::span<const NodePath> nodes) {
  std::map<std::string, std::size_t> counts;
  for (const auto& [name, node] : locatedPrecisions(document)) {
    if (std::ranges::binary_search(nodes, node.path)) ++counts[name];
  }
  if (counts.empty()) return "";
  return counts.begin()->second == nodes.size() ? std::optional(counts.begin()->first) : std::nullopt;
}

void setBudgetBound(Document& document, const std::string& measure, const std::string& output,
                    std::optional<double> bound) {
  document.editRecipe("changing the budget", "The budget stays as it was", [&](Recipe& recipe) {
    auto& bounds = recipe.budget.bounds;
    bounds[measure].erase(output);
    if (bound) bounds[measure][output] = *bound;
    if (bounds[measure].empty()) bounds.erase(measure);
    const Option& option = *findOption("budget");
    option.assign(recipe, option.get(recipe));  // which refuses a bound that nothing could meet
  });
}

}  // namespace fusescope::ui
