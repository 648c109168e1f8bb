#include <QMainWindow>
#include <QMenu>
#include <QMenuBar>

#include "optimizer/importers/precision_aliases.h"
#include "optimizer/ships_on.h"
#include "ui/dialogs/file_dialogs.h"
#include "ui/document/fusion_choices.h"
#include "ui/document/workbench.h"
#include "ui/views/views.h"
#include "ui/widgets/strings.h"
#include "ui/window/menus.h"
#include "ui/window/workspace.h"

namespace fusescope::ui {
namespace {

/// Also for a rewritten node of which only the original nodes are still selected, as after each new Plan.
std::optional<NodePath> boundaryNodeIn(const Workbench& workbench) {
  const Selection& selection = workbench.document.selection();
  const PlanPtr& plan = workbench.planner.plan();
  std::optional<NodePath> found = boundaryNodeOf(selection);
  if (found || !plan) return found;
  for (const Node& node : plan->model.graph->nodes) {
    if (node.origins.empty() || !selection.contains(node.origins.front())) continue;
    if (found && found != node.origins.front()) return {};
    found = node.origins.front();
  }
  return found;
}

}  // namespace

void Menus::addOptimizeMenu() {
  constexpr auto switchFilter = "Fusion switches (*.cfg *.json)";
  QMenu& menu = *m_window->menuBar()->addMenu("&Optimize");
  Document& document = m_workbench->document;
  addForModel(menu, "Measure &Each Pattern", {}, QKeySequence("Ctrl+M"), [this] { m_workbench->ranker.measure(); });
  addForModel(menu, "&Tune for This Device", {}, QKeySequence("Ctrl+Shift+U"), [this] { m_workbench->tuner.tune(); });
  addForModel(menu, "Show T&uning", {}, {}, [this] { m_workspace->showTuning(); });
  addForModel(menu, "Show the Roof&line", {}, {}, [this] { m_workspace->showRoofline(); });
  addForModel(menu, "Show A&dvice", {}, {}, [this] { m_workspace->showAdvice(); });
  menu.addSeparator();
  addLocalChoices(menu);
  menu.addSeparator();
  addPrecisionCommands(menu);
  menu.addSeparator();
  addMemoryCommands(menu);
  menu.addSeparator();
  addForModel(menu, "&Read a Fusion Switch File…", {}, {}, [this, &document] {
    askWhatToOpen(m_window, "Read a Fusion Switch File", switchFilter,
                  [&document](const auto& file) { document.importFile("fusion_switch_file", file); });
  });
  addForModel(menu, "&Write a Fusion Switch File…", {}, {}, [this] {
    askWhereToSave(m_window, "Write a Fusion Switch File", "fusion_switch", {"Fusion switches (*.cfg)"},
                   [this](const auto& file) { m_workbench->exporter.saveSwitchFile(file); });
  });
  QMenu& imports = *menu.addMenu("Read a &Precision File");
  for (const Alias& alias : precisionAliases()) {
    if (alias.value != "FILE") continue;
    const std::string option(alias.name);
    addForModel(imports, shown(option + "…"), {}, {}, [this, &document, option] {
      askWhatToOpen(m_window, shown("Read a File for " + option), "All files (*)",
                    [&document, option](const auto& file) { document.importFile(option, file); });
    });
  }
}

/// These act on the selection, and are in the canvas's menu too.
void Menus::addLocalChoices(QMenu& menu) {
  Document& document = m_workbench->document;
  const auto addBoundary = [&](const QString& text, const char* key, std::string_view kind) {
    return add(menu, text, {}, QKeySequence(key), [this, kind] {
      if (const std::optional<NodePath> node = boundaryNodeIn(*m_workbench))
        setBoundary(m_workbench->document, *node, kind);
    });
  };
  const auto addSwitch = [&](const QString& text, bool on) {
    return add(menu, text, {}, {}, [&document, on] { switchAt(document, "all", document.selection().nodes, on); });
  };
  const QList<QAction*> boundaries{addBoundary("&Split the Cluster Here", "Ctrl+Shift+K", "split"),
                                   addBoundary("Ask to &Join the Clusters Here", "Ctrl+J", "join")};
  const QList<QAction*> switches{addSwitch("Switch Fusion O&ff in the Selection", false),
                                 addSwitch("Switch Fusion O&n in the Selection", true)};

  const auto enable = [this, boundaries, switches, &document] {
    const bool hasEdge = boundaryNodeIn(*m_workbench) && !shipsOnOnnxRuntime(document.recipe());
    for (QAction* action : boundaries) action->setEnabled(hasEdge);
    const bool hasNodes = !document.selection().nodes.empty();
    switches[0]->setEnabled(hasNodes);
    switches[1]->setEnabled(hasNodes && !document.recipe().fusionOffAt.empty());
  };
  keepEnabling(enable);
  connect(&m_workbench->planner, &Planner::planChanged, this, enable);
  connect(&m_workspace->views(), &Views::contextMenuOpening, this, [all = boundaries + switches](QMenu* context) {
    context->addSeparator();
    for (QAction* action : all) {
      if (action->isEnabled()) context->addAction(action);
    }
    context->addSeparator();
  });
}

}  // namespace fusescope::ui
