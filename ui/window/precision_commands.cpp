#include <QMenu>

#include "optimizer/precision/choices.h"
#include "ui/document/precision_choices.h"
#include "ui/document/workbench.h"
#include "ui/style/icons.h"
#include "ui/views/views.h"
#include "ui/widgets/precision_button.h"
#include "ui/widgets/strings.h"
#include "ui/window/menus.h"
#include "ui/window/workspace.h"

namespace fusescope::ui {
namespace {

/// The type of operator that all the selected nodes have, their constants apart; empty if there is none.
std::string selectedOperator(const Document& document) {
  std::set<std::string> types;
  for (const NodePath& node : document.selection().nodes) {
    if (const auto found = document.outline()->find(node); found != document.outline()->end())
      types.insert(found->second.op);
  }
  types.erase("Constant");
  return types.size() == 1 ? *types.begin() : "";
}

void addPrecisionsOfType(QMenu& context, Document& document) {
  const std::string type = selectedOperator(document);
  if (type.empty()) return;
  QMenu& menu = *context.addMenu("Precision of Every " + withoutMnemonics(shown(type).left(40)));
  for (const Precision precision : offeredPrecisions()) {
    const std::string_view name = nameOf(precision);
    menu.addAction(iconOf(precision), shown(name),
                   [&document, type, name] { choosePrecisionOf(document, type, name); });
  }
  menu.addSeparator();
  menu.addAction("As the Model", [&document, type] { choosePrecisionOf(document, type, {}); });
}

}  // namespace

QMenu* Menus::addPrecisions(QMenu& menu, const QString& title, const QString& subject,
                            const std::function<void(std::string_view)>& chosen) {
  QMenu* precisions = menu.addMenu(title);
  requireModel(precisions->menuAction());
  for (const Precision precision : offeredPrecisions()) {
    const std::string_view name = nameOf(precision);
    addForModel(*precisions, subject + " in " + shown(name), {}, {}, [chosen, name] {
      chosen(name);
    })->setIcon(iconOf(precision));
  }
  precisions->addSeparator();
  addForModel(*precisions, "No Choice for the " + subject, {}, {}, [chosen] { chosen({}); });
  return precisions;
}

void Menus::addPrecisionCommands(QMenu& menu) {
  Document& document = m_workbench->document;
  Checker& checker = m_workbench->checker;
  addPrecisions(menu, "Precision of the &Model", "Model",
                [&document](std::string_view name) { chooseModelPrecision(document, name); });
  QMenu* ofSelection = addPrecisions(
      menu, "&Precision of the Selection", "Selection",
      [&document](std::string_view name) { choosePrecisionAt(document, document.selection().nodes, name); });
  addForModel(menu, "Check the &Accuracy", "target", QKeySequence("Ctrl+Shift+A"), [this, &checker] {
    m_workspace->showAccuracy();
    checker.check();
  });
  QAction* overflow =
      add(menu, "&Go to the First Overflow", {}, QKeySequence("F8"), [&checker] { checker.selectOverflow(); });
  addForModel(menu, "Search for Pre&cisions", {}, QKeySequence("Ctrl+Shift+M"),
              [this, &checker] { m_workbench->searcher.search(checker.files().golden); });

  const auto enable = [ofSelection, overflow, &document, &checker] {
    for (QAction* action : ofSelection->actions() << ofSelection->menuAction())
      action->setEnabled(!document.selection().nodes.empty());
    overflow->setEnabled(checker.report() && checker.report()->firstOverflow);
  };
  keepEnabling(enable);
  connect(&checker, &Checker::changed, this, enable);
  connect(&m_workspace->views(), &Views::contextMenuOpening, this, [ofSelection, &document](QMenu* context) {
    if (document.selection().nodes.empty()) return;
    context->addMenu(ofSelection);
    addPrecisionsOfType(*context, document);
    context->addSeparator();
  });
}

}  // namespace fusescope::ui
