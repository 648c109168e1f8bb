#include <QMenuBar>

#include "ui/dialogs/preprocess_dialog.h"
#include "ui/document/interface_edits.h"
#include "ui/document/workbench.h"
#include "ui/panels/search_panel.h"
#include "ui/views/views.h"
#include "ui/widgets/controls.h"
#include "ui/window/menus.h"
#include "ui/window/workspace.h"

namespace fusescope::ui {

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
  keepEnabling([cut, &document] { cut->setEnabled(!document.selection().nodes.empty()); });
  connect(&m_workspace->views(), &Views::contextMenuOpening, cut, [cut](QMenu* context) {
    context->addSeparator();
    context->addAction(cut);
  });
  addForModel(menu, "Edit &Inputs and Outputs", "edit", {},
              [this] { m_workspace->views().setView(Views::View::Model); });
  addForModel(menu, "Pre&process…", {}, {}, [this, &document] { openPreprocessDialog(m_window, document); });
}

}  // namespace fusescope::ui
