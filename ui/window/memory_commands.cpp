#include <QMenu>

#include "optimizer/memory/strategies.h"
#include "optimizer/node_choices.h"
#include "ui/document/memory_choices.h"
#include "ui/document/workbench.h"
#include "ui/views/views.h"
#include "ui/window/menus.h"
#include "ui/window/workspace.h"

namespace fusescope::ui {

void Menus::addMemoryCommands(QMenu& optimize) {
  Document& document = m_workbench->document;
  QMenu& menu = *optimize.addMenu("&Memory");
  requireModel(menu.menuAction());
  addForModel(menu, "Show the Memory &Map", {}, {}, [this] { m_workspace->showMemory(); });
  addForModel(menu, "Measure &Each Memory Switch", {}, {}, [this] {
    m_workspace->showMemory();
    m_workbench->weigher.measureCosts();
  });
  addForModel(menu, "Measure &Latency Against Memory", {}, {}, [this] { m_workbench->weigher.measureTradeoff(); });
  menu.addSeparator();

  const auto addMark = [&](const QString& text, std::string_view mark) {
    return add(menu, text, {}, {}, [&document, mark] { markNodes(document, document.selection().nodes, mark); });
  };
  const QList<QAction*> marks{addMark("&Recompute Result", memory::recomputeMark),
                              addMark("&Swap Result", memory::swapMark), addMark("&Keep Result", {})};
  const auto enable = [marks, &document] {
    const std::vector<NodePath>& nodes = document.selection().nodes;
    const bool canMark = !nodes.empty() && document.recipe().running.backend != "onnxruntime";
    const NodeChoices located =
        canMark && !document.recipe().memory.marks.empty() ? locatedMarks(document) : NodeChoices();
    marks[0]->setEnabled(canMark);
    marks[1]->setEnabled(canMark);
    marks[2]->setEnabled(isChosen(located, memory::recomputeMark, nodes) || isChosen(located, memory::swapMark, nodes));
  };
  keepEnabling(enable);
  connect(&m_workspace->views(), &Views::contextMenuOpening, this, [marks](QMenu* context) {
    context->addSeparator();
    for (QAction* action : marks) {
      if (action->isEnabled()) context->addAction(action);
    }
  });
}

}  // namespace fusescope::ui
