#include "profiler/runs/restoring.h"

namespace fusescope {

Recipe recipeForExport(const Run& run, const std::string& modelHash, const NodeOutline& outline,
                       std::vector<std::string>& remarks) {
  return run.modelHash == modelHash ? run.recipe : Rematch(outline, outline).carried(run.recipe, remarks);
}

Recipe withNodesNamed(Recipe recipe, const NodeOutline& outline) {
  for (NodeChoices* choices : recipe.nodeChoices()) {
    for (auto [what, choice] : std::exchange(*choices, {})) {
      if (choice.name.empty() && outline.contains(choice.path)) choice.name = outline.at(choice.path).key();
      choices->emplace(std::move(what), std::move(choice));
    }
  }
  return recipe;
}

}  // namespace fusescope
