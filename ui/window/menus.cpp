#include "ui/window/menus.h"

#include <QActionGroup>
#include <QMenuBar>
#include <QMessageBox>

#include "ui/dialogs/command_palette.h"
#include "ui/dialogs/options_dialog.h"
#include "ui/dialogs/preprocess_dialog.h"
#include "ui/dialogs/shapes_dialog.h"
#include "ui/dialogs/tensor_dialog.h"
#include "ui/document/interface_edits.h"
#include "ui/document/workbench.h"
#include "ui/panels/search_panel.h"
#include "ui/views/views.h"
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

void Menus::addEditMenu() {
  QMenu& menu = *m_window->menuBar()->addMenu("&Edit");
  Document& document = m_workbench->document;
  QUndoStack& stack = document.undoStack();
  QAction* undo = m_buttons.undo = add(menu, "&Undo", "undo", QKeySequence::Undo, [&stack] { stack.undo(); });
  QAction* redo = m_buttons.redo = add(menu, "&Redo", "redo", {}, [&stack] { stack.redo(); });
  redo->setShortcuts({QKeySequence("Ctrl+Shift+Z"), QKeySequence("Ctrl+Y")});
  const auto describeSteps = [undo, redo, &stack] {
    undo->setText(("&Undo " + stack.undoText()).trimmed());
    redo->setText(("&Redo " + stack.redoText()).trimmed());
    undo->setEnabled(stack.canUndo());
    redo->setEnabled(stack.canRedo());
    for (QAction* action : {undo, redo}) action->setToolTip(withShortcut(action->iconText(), action->shortcut()));
  };
  connect(&stack, &QUndoStack::indexChanged, this, describeSteps);
  describeSteps();

  menu.addSeparator();
  SearchPanel& search = m_workspace->search();
  addForModel(menu, "&Find", "search", QKeySequence::Find, [&search] { search.focusBox(); });
  addForModel(menu, "Find &Next", {}, Qt::Key_F3, [&search] { search.step(false); });
  addForModel(menu, "Find &Previous", {}, Qt::SHIFT | Qt::Key_F3, [&search] { search.step(true); });

  menu.addSeparator();
  QAction* cut = add(menu, "&Cut Out the Selection as a Model", "cut", QKeySequence("Ctrl+Shift+X"), [&document] {
    document.setRecipe(withOnlyNodes(document, document.selection().nodes), "cutting out the selection");
  });
  cut->setEnabled(false);
  connect(&document, &Document::selectionChanged, cut,
          [cut, &document] { cut->setEnabled(!document.selection().nodes.empty()); });
  connect(&m_workspace->views(), &Views::contextMenuOpening, cut, [cut](QMenu* context) {
    context->addSeparator();
    context->addAction(cut);
  });
  addForModel(menu, "Edit &Inputs and Outputs", "edit", {},
              [this] { m_workspace->views().setView(Views::View::Model); });
  addForModel(menu, "Pre&process…", {}, {}, [this, &document] { openPreprocessDialog(m_window, document); });
}

void Menus::addRunMenu() {
  QMenu& menu = *m_window->menuBar()->addMenu("&Run");
  Measurer& measurer = m_workbench->measurer;
  Activities& activities = m_workbench->document.activities();
  m_buttons.profile = addForModel(menu, "&Profile", "play", QKeySequence("Ctrl+R"), [this, &measurer] {
    m_workbench->tuner.tuneIfAsked([&measurer] { measurer.profile(); });
  });
  QAction* cancel = add(menu, "&Cancel", "stop", QKeySequence("Ctrl+."), [&activities] { activities.cancel(); });
  cancel->setEnabled(false);
  connect(&activities, &Activities::changed, cancel,
          [cancel, &activities] { cancel->setEnabled(activities.current().has_value()); });

  m_buttons.live = add(menu, "&Live: Measure After Each Change", {}, QKeySequence("Ctrl+L"), {});
  m_buttons.live->setCheckable(true);
  m_buttons.live->setChecked(measurer.isLive());
  connect(m_buttons.live, &QAction::toggled, &measurer, &Measurer::setLive);
  menu.addSeparator();
  addForModel(menu, "Show the &Runs", "list", {}, [this] { m_workspace->showRuns(); });
  addForModel(menu, "Take &Notes", "edit", QKeySequence("Ctrl+Shift+N"), [this] { m_workspace->showNotes(); });
  menu.addSeparator();
  addTrainingCommands(menu);
  addDeviceCommands(menu);
  menu.addSeparator();
  addTensorCommands(menu);
  menu.addSeparator();
  m_buttons.shapes = addForModel(menu, "&Shapes and Samples…", "shapes", QKeySequence("Ctrl+I"),
                                 [this] { openShapesDialog(m_window, *m_workbench); });
  m_buttons.options = addForModel(menu, "&Options…", "options", QKeySequence("Ctrl+,"),
                                  [this] { openOptionsDialog(m_window, m_workbench->document); });
}

void Menus::addTensorCommands(QMenu& menu) {
  Document& document = m_workbench->document;
  Prober& prober = m_workbench->prober;
  addForModel(menu, "Look at the O&utputs…", {}, QKeySequence("Ctrl+Shift+T"),
              [&prober] { prober.probe(prober.outputs()); });
  QAction* look = add(menu, "Look at the Selection's &Values…", "tensor", QKeySequence("Ctrl+T"),
                      [&prober, &document] { prober.probe(prober.tensorsOf(document.selection())); });
  look->setEnabled(false);
  connect(&document, &Document::selectionChanged, look,
          [look, &prober, &document] { look->setEnabled(!prober.tensorsOf(document.selection()).empty()); });
  connect(&m_workspace->views(), &Views::contextMenuOpening, look,
          [look](QMenu* context) { context->addAction(look); });
  connect(&prober, &Prober::probed, this, [this](const std::vector<NamedTensor>& tensors, const QString& source) {
    openTensorDialog(m_window, m_workbench->exporter, tensors, source, m_workbench->document.recipe().shaping.format);
  });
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
