#pragma once

#include <QStringList>
#include <functional>

#include "renderers/diagram.h"
#include "tests/support/models.h"

namespace fusescope::test {

/// The model with its main graph changed, as no text can state it.
inline Model edited(Model model, const std::function<void(Graph&)>& edit) {
  Graph graph = *model.graph;
  edit(graph);
  graph.link();
  model.graph = std::make_shared<Graph>(std::move(graph));
  return model;
}

/// The tree of titles: "x stem{Conv Relu} y", with "×2" after a repeat.
inline QString treeOf(const Diagram& diagram, ItemId block = Diagram::root) {
  QStringList parts;
  for (const ItemId child : diagram.items[block].children) {
    const Diagram::Item& item = diagram.items[child];
    parts += item.title + (item.repeats > 1 ? "×" + QString::number(item.repeats) : "") +
             (item.isFoldable() ? "{" + treeOf(diagram, child) + "}" : "");
  }
  return parts.join(' ');
}

/// The first with this title. Throws if there is none.
inline ItemId itemTitled(const Diagram& diagram, const QString& title) {
  const auto found = std::ranges::find(diagram.items, title, &Diagram::Item::title);
  if (found == diagram.items.end()) throw internalError("no item is titled '{}'", title.toStdString());
  return static_cast<ItemId>(found - diagram.items.begin());
}

/// x stem{Conv Relu} head{Flatten ArgMax} y
inline Model stemAndHead() {
  return withSeededWeights(modelOf(R"(g (float[batch, 3, 8, 8] x, float[4, 3, 3, 3] w) => (int64[batch, 1] y) {
    ["/stem/conv1/Conv"] a = Conv(x, w)
    ["/stem/Relu"] b = Relu(a)
    ["/head/Flatten"] c = Flatten(b)
    ["/head/ArgMax"] y = ArgMax<axis = 1>(c)
  })"));
}

}  // namespace fusescope::test
