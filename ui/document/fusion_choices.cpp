#include "ui/document/fusion_choices.h"

#include "optimizer/fusion/switches.h"
#include "optimizer/node_choices.h"
#include "ui/widgets/strings.h"

namespace fusescope::ui {

void switchAt(Document& document, std::string_view rule, std::span<const NodePath> nodes, bool on) {
  document.editRecipe(
      shown(formatted("switching {} {} in one place", rule == "all" ? "fusion" : rule, on ? "on" : "off")),
      "Nothing was switched",
      [&](Recipe& recipe) { recipe = withOccurrences(recipe, document.source(), rule, nodes, on); });
}

void setBoundary(Document& document, const NodePath& after, std::string_view kind) {
  const char* description = kind == "split"  ? "splitting a cluster"
                            : kind == "join" ? "joining clusters"
                                             : "resetting an edge";
  document.editRecipe(description, "The clusters stay as they were", [&](Recipe& recipe) {
    const bool undoesSplit =
        kind == "join" && isChosen(withNodesLocated(recipe, document.source()).boundaries, "split", {&after, 1});
    recipe = withBoundary(recipe, document.source(), after, undoesSplit ? "" : kind);
  });
}

std::optional<NodePath> boundaryNodeOf(const Selection& selection) {
  std::span<const NodePath> nodes = selection.nodes.size() == 1 ? selection.nodes : std::span<const NodePath>();
  if (selection.edge) nodes = selection.edge->from;
  if (const Diagram::Item* item = selection.diagram ? &selection.diagram->items[selection.item] : nullptr;
      item && item->node != none) {
    nodes = item->graph->nodes[item->node].origins;
  }
  return nodes.empty() ? std::nullopt : std::optional(nodes.front());
}

QString placeOf(const Decision& decision, const Document& document) {
  return decision.nodes.empty() ? "The model" : shown(nameIn(*document.outline(), decision.nodes.front()));
}

}  // namespace fusescope::ui
