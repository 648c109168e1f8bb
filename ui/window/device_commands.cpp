#include <QMenu>

#include "ui/dialogs/device_dialog.h"
#include "ui/document/pins.h"
#include "ui/document/workbench.h"
#include "ui/style/icons.h"
#include "ui/views/views.h"
#include "ui/window/menus.h"
#include "ui/window/workspace.h"

namespace fusescope::ui {

void Menus::addDeviceCommands(QMenu& menu) {
  Document& document = m_workbench->document;
  addForModel(menu, "Add De&vice…", {}, {}, [this, &document] { openDeviceDialog(m_workspace->window(), document); });
  addForModel(menu, "Show the &Timeline", "timeline", {}, [this] { m_workspace->showTimeline(); });
  QAction* code = addForModel(menu, "Show the Selection's Co&de", "code", QKeySequence("Ctrl+U"),
                              [this] { m_workspace->showCode(); });
  addForModel(menu, "Compare the CPU and Vul&kan", "compare", {}, [this] {
    m_workbench->deviceComparer.measure();
    m_workbench->colouring.restore(Colouring::By::Devices);
  });

  QMenu* pins = menu.addMenu(iconOf("pin"), "P&in");
  requireModel(pins->menuAction());
  const QList<QAction*> forSelection{
      add(*pins, "Pin the Selection to the &CPU", {}, {}, [&document] { pinSelection(document, "cpu"); }),
      add(*pins, "Pin the Selection to &Vulkan", {}, {}, [&document] { pinSelection(document, "vulkan"); }),
      add(*pins, "&Unpin the Selection", {}, {}, [&document] { pinSelection(document, ""); })};
  QAction* unpinAll = add(*pins, "Unpin &All", {}, {}, [&document] {
    Recipe recipe = document.recipe();
    recipe.running.pins.clear();
    document.setRecipe(recipe, "unpinning all");
  });
  keepEnabling([forSelection, unpinAll, &document] {
    for (QAction* action : forSelection) action->setEnabled(canPinSelection(document));
    unpinAll->setEnabled(!document.recipe().running.pins.empty());
  });
  connect(&m_workspace->views(), &Views::contextMenuOpening, pins, [pins, code, &document](QMenu* context) {
    if (!canPinSelection(document)) return;
    context->addSeparator();
    context->addMenu(pins);
    context->addAction(code);
  });
}

}  // namespace fusescope::ui
