#include <QMenuBar>

#include "ui/canvas/canvas.h"
#include "ui/dialogs/file_dialogs.h"
#include "ui/document/workbench.h"
#include "ui/views/views.h"
#include "ui/widgets/controls.h"
#include "ui/window/menus.h"
#include "ui/window/workspace.h"

namespace fusescope::ui {

void Menus::addViewMenu() {
  QMenu& menu = *m_window->menuBar()->addMenu("&View");
  Views& views = m_workspace->views();
  const QList<QAction*> tabs =
      addChoices(menu, Views::titles(), [&views](int view) { views.setView(static_cast<Views::View>(view)); });
  for (int number = 1; QAction* tab : tabs) {
    tab->setShortcut(QString("Ctrl+%1").arg(number++));
    requireModel(tab);
  }
  connect(&views, &Views::viewChanged, this,
          [tabs, &views] { tabs[static_cast<int>(views.view())]->setChecked(true); });
  QAction* compare = tabs[static_cast<int>(Views::View::Compare)];
  compare->setVisible(false);
  connect(&m_workbench->comparer, &Comparer::changed, this,
          [this, compare] { compare->setVisible(m_workbench->comparer.compared() != nullptr); });

  menu.addSeparator();
  addCanvasCommands(menu);

  menu.addSeparator();
  QMenu& colourMenu = *menu.addMenu("&Colour By");
  const QList<QAction*> colours = addChoices(colourMenu, Colouring::titles(), [this](int choice) { colourBy(choice); });
  requireModel(colourMenu.menuAction());
  connect(&m_workbench->colouring, &Colouring::changed, this,
          [this, colours] { colours[static_cast<int>(m_workbench->colouring.by())]->setChecked(true); });

  Appearance& appearance = Appearance::instance();
  addChoices(*menu.addMenu("&Theme"), {"Follow the System", "Light", "Dark"},
             [&appearance](int mode) { appearance.setMode(static_cast<Appearance::Mode>(mode)); })
      .at(static_cast<int>(appearance.mode()))
      ->setChecked(true);

  QMenu& panels = *menu.addMenu("&Panels");
  requireModel(panels.menuAction());
  panels.addActions(m_workspace->dockActions());
  panels.addSeparator();
  add(panels, "Hide or Show All", {}, QKeySequence("Ctrl+B"), [this] { m_workspace->toggleDocks(); });
  add(panels, "Reset the Layout", {}, {}, [this] { m_workspace->resetDocks(); });
}

void Menus::addCanvasCommands(QMenu& menu) {
  Views& views = m_workspace->views();
  const auto addOnCanvas = [&](const QString& text, const QString& icon, const char* shortcut,
                               const std::function<void(Canvas&)>& act) {
    return addForModel(menu, text, icon, QKeySequence(shortcut), [&views, act] {
      if (views.canvas()->diagram()) act(*views.canvas());
    });
  };
  QAction* back = addOnCanvas("&Back", "back", "Alt+Left", &Canvas::goBack);
  QAction* forward = addOnCanvas("&Forward", "forward", "Alt+Right", &Canvas::goForward);
  connect(&views, &Views::historyChanged, this, [back, forward, &views] {
    back->setEnabled(views.canvas()->canGoBack());
    forward->setEnabled(views.canvas()->canGoForward());
  });
  addOnCanvas("Trace Producers", {}, "Ctrl+[", [](Canvas& canvas) { canvas.trace(Direction::Producers); });
  addOnCanvas("Trace Consumers", {}, "Ctrl+]", [](Canvas& canvas) { canvas.trace(Direction::Consumers); });
  menu.addSeparator();
  QAction* expand = addOnCanvas("&Expand All Blocks", "expand", "Ctrl+Shift+Down", &Canvas::expandAll);
  QAction* collapse = addOnCanvas("Fold &All Blocks", "collapse", "Ctrl+Shift+Up", &Canvas::collapseAll);
  addOnCanvas("Zoom &In", "zoom-in", "Ctrl++", &Canvas::zoomIn)
      ->setShortcuts({QKeySequence("Ctrl++"), QKeySequence("Ctrl+=")});
  addOnCanvas("Zoom &Out", "zoom-out", "Ctrl+-", &Canvas::zoomOut);
  QAction* fit = addOnCanvas("Zoom to Fit", "fit", "Ctrl+0", &Canvas::zoomToFit);
  addOnCanvas("Actual Size", {}, "Ctrl+9", &Canvas::resetZoom);
  for (QAction* action : {back, forward, expand, collapse, fit}) views.addToHeader(makeToolButton(action));
}

void Menus::colourBy(int choice) {
  Colouring& colouring = m_workbench->colouring;
  if (const auto by = static_cast<Colouring::By>(choice); by != Colouring::By::File) {
    colouring.setBy(by);
    return;
  }
  emit colouring.changed();  // the controls keep the old choice until a file has been read
  askWhatToOpen(m_window, "Colour by a File of Nodes and Values",
                "CSV file or ONNX Runtime profile (*.csv *.tsv *.txt *.json)",
                [&colouring](const auto& file) { colouring.import(file); });
}

}  // namespace fusescope::ui
