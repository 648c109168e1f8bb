#include "ui/window/menus.h"

#include <QActionGroup>
#include <QMenuBar>
#include <QMessageBox>

#include "ui/dialogs/command_palette.h"
#include "ui/document/workbench.h"
#include "ui/widgets/controls.h"
#include "ui/window/workspace.h"

namespace fusescope::ui {

Menus::Menus(QMainWindow& window, Workbench& workbench, Workspace& workspace)
    : QObject(&workspace), m_window(&window), m_workbench(&workbench), m_workspace(&workspace) {
  addFileMenu();
  addEditMenu();
  addViewMenu();
  addOptimizeMenu();
  addRunMenu();
  addHelpMenu();
}

QAction* Menus::add(QMenu& menu, const QString& text, const QString& icon, const QKeySequence& shortcut,
                    const std::function<void()>& triggered) {
  QAction* action = makeAction(this, text, icon, shortcut, triggered);
  menu.addAction(action);
  return action;
}

QAction* Menus::addForModel(QMenu& menu, const QString& text, const QString& icon, const QKeySequence& shortcut,
                            const std::function<void()>& triggered) {
  QAction* action = add(menu, text, icon, shortcut, triggered);
  requireModel(action);
  return action;
}

QList<QAction*> Menus::addChoices(QMenu& menu, const QStringList& titles, const std::function<void(int)>& chosen) {
  auto* group = new QActionGroup(this);
  for (int choice = 0; choice < titles.size(); ++choice) {
    group->addAction(add(menu, titles[choice], {}, {}, [chosen, choice] { chosen(choice); }))->setCheckable(true);
  }
  group->actions().front()->setChecked(true);
  return group->actions();
}

void Menus::requireModel(QAction* action) {
  action->setEnabled(false);
  connect(&m_workbench->document, &Document::opened, action, [action] { action->setEnabled(true); });
}

void Menus::keepEnabling(const std::function<void()>& enable) {
  connect(&m_workbench->document, &Document::selectionChanged, this, enable);
  connect(&m_workbench->document, &Document::recipeChanged, this, enable);
  enable();
}

void Menus::addHelpMenu() {
  QMenu& menu = *m_window->menuBar()->addMenu("&Help");
  m_buttons.palette = add(menu, "&Commands and Shortcuts…", "command", QKeySequence("Ctrl+K"),
                          [this] { (new CommandPalette(*m_window->menuBar()))->show(); });
  m_buttons.palette->setShortcuts({QKeySequence("Ctrl+K"), QKeySequence("Ctrl+Shift+P")});
  add(menu, "&About Fusescope", "info", {}, [this] {
    QMessageBox::about(m_window, "About Fusescope",
                       QString("<h3>Fusescope %1</h3><p>A profiler and optimizer for ONNX models.</p>"
                               "<p>Under the Apache License 2.0. Uses Qt %2.</p>")
                           .arg(QCoreApplication::applicationVersion(), qVersion()));
  });
}

}  // namespace fusescope::ui
