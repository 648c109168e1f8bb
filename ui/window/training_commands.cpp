#include <QMenu>
#include <array>

#include "model/gradients/roles.h"
#include "optimizer/training/options.h"
#include "ui/document/workbench.h"
#include "ui/window/menus.h"

namespace fusescope::ui {
namespace {

/// In the order of the menu. Inference has none.
constexpr auto lossOfChoice = std::to_array<std::string_view>({"", "mse", crossEntropyName});

void chooseTraining(Document& document, std::string_view loss) {
  Recipe recipe = document.recipe();
  recipe.edits.training = !loss.empty();
  recipe.edits.loss = loss.empty() ? Edits().loss : loss;
  // The targets go, or get other shapes.
  const Graph& graph = *document.model().graph;
  for (const ValueId target : graph.inputs | std::views::drop(gradients::ownInputCount(graph))) {
    const std::string& name = graph.values[target].name;
    recipe.inputShapes.erase(name);
    std::erase_if(recipe.shaping.open, [&](const OpenShape& open) { return open.input == name; });
  }
  document.setRecipe(recipe, loss.empty() ? "going back to inference" : "deriving a training step");
}

}  // namespace

void Menus::addTrainingCommands(QMenu& menu) {
  Document& document = m_workbench->document;
  const QList<QAction*> choices = addChoices(
      *menu.addMenu("Trainin&g Step"), {"&No Training Step", "Train by &Mean Squared Error", "Train by &Cross-Entropy"},
      [&document](int choice) { chooseTraining(document, lossOfChoice.at(choice)); });
  const auto follow = [choices, &document] {
    const Edits& edits = document.recipe().edits;
    for (const auto& [action, loss] : std::views::zip(choices, lossOfChoice))
      action->setChecked(loss == (edits.training ? edits.loss : ""));
  };
  connect(&document, &Document::recipeChanged, this, follow);
  connect(&document, &Document::opened, this, follow);
  connect(&document, &Document::noticed, this, follow);  // a step that is refused leaves the Recipe as it was
  for (QAction* action : choices) requireModel(action);
}

}  // namespace fusescope::ui
