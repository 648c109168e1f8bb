#include "ui/document/memory_choices.h"

#include "optimizer/node_choices.h"
#include "optimizer/precision/choices.h"
#include "profiler/memory/budget.h"
#include "ui/widgets/strings.h"

namespace fusescope::ui {

void setMemoryBudget(Document& document, std::int64_t bytes) {
  Recipe recipe = document.recipe();
  recipe.memory.budget = bytes;
  document.setRecipe(recipe, bytes > 0 ? "setting the memory budget" : "removing the memory budget");
}

void markNodes(Document& document, std::span<const NodePath> nodes, std::string_view mark) {
  document.editRecipe(mark.empty() ? QString("removing a mark") : "marking a result to " + shown(mark),
                      "The marks stay as they were", [&](Recipe& recipe) {
                        recipe = withNodesLocated(recipe, document.source());
                        chooseFor(recipe.memory.marks, mark, document.source(), nodes);
                      });
}

NodeChoices locatedMarks(const Document& document) {
  try {
    return withNodesLocated({.memory = document.recipe().memory}, document.source()).memory.marks;
  } catch (const Error&) {
    return {};  // planning meets the same error, and reports it
  }
}

Notice noticeOfShortfall(Document& document, const MemoryMap& map) {
  return {Notice::Kind::Warning, sentence(map.shortfall), "Use the least that fits",
          [&document, least = leastBudgetFor(map.counted())] { setMemoryBudget(document, least); }};
}

}  // namespace fusescope::ui
