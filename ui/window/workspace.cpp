#include "ui/window/workspace.h"

#include <QStackedWidget>

#include "ui/document/workbench.h"
#include "ui/inspector/code_panel.h"
#include "ui/inspector/inspector.h"
#include "ui/panels/accuracy_panel.h"
#include "ui/panels/advice_panel.h"
#include "ui/panels/cluster_panel.h"
#include "ui/panels/compare_panel.h"
#include "ui/panels/fusion_panel.h"
#include "ui/panels/memory_map_panel.h"
#include "ui/panels/memory_panel.h"
#include "ui/panels/notes_panel.h"
#include "ui/panels/outline_panel.h"
#include "ui/panels/precision_panel.h"
#include "ui/panels/problems_panel.h"
#include "ui/panels/ranking_panel.h"
#include "ui/panels/roofline_panel.h"
#include "ui/panels/runs_panel.h"
#include "ui/panels/search_panel.h"
#include "ui/panels/timeline_panel.h"
#include "ui/panels/trials_panel.h"
#include "ui/panels/tuning_panel.h"
#include "ui/views/views.h"
#include "ui/widgets/panel_dock.h"
#include "ui/window/view_memory.h"

namespace fusescope::ui {

Workspace::Workspace(Workbench& workbench)
    : m_views(new Views(workbench)),
      m_search(new SearchPanel(workbench, *m_views)),
      m_runs(new RunsPanel(workbench)),
      m_notes(new NotesPanel(workbench.journal)),
      m_timeline(new TimelinePanel(workbench)),
      m_memoryMap(new MemoryMapPanel(workbench)),
      m_memory(new MemoryPanel(workbench)),
      m_code(new CodePanel(workbench)),
      m_accuracy(new AccuracyPanel(workbench)),
      m_tuning(new TuningPanel(workbench)),
      m_roofline(new RooflinePanel(workbench)),
      m_advice(new AdvicePanel(workbench)),
      m_outline(new PanelDock("Outline")),
      m_fusion(new PanelDock("Fusion")),
      m_inspector(new PanelDock("Inspector")),
      m_tables(new PanelDock("Clusters and Problems")) {
  setWindowFlags(Qt::Widget);
  setDockOptions(AllowNestedDocks);
  setContextMenuPolicy(Qt::NoContextMenu);
  setCentralWidget(m_views);
  setCorner(Qt::BottomLeftCorner, Qt::LeftDockWidgetArea);
  setCorner(Qt::BottomRightCorner, Qt::RightDockWidgetArea);

  auto* problems = new ProblemsPanel(workbench.document);
  auto* differences = new ComparePanel(workbench);
  auto* ranking = new RankingPanel(workbench);
  auto* trials = new TrialsPanel(workbench);
  m_outline->addPanel(new OutlinePanel(workbench, *m_views));
  m_outline->addPanel(m_search);
  m_fusion->addPanel(new FusionPanel(workbench));
  m_fusion->addPanel(new PrecisionPanel(workbench));
  m_fusion->addPanel(m_memory);
  m_inspector->addPanel(new Inspector(workbench));
  m_inspector->addPanel(m_code);
  m_inspector->addPanel(m_notes);
  m_tables->addPanel(new ClusterPanel(workbench));
  m_tables->addPanel(m_timeline);
  m_tables->addPanel(m_memoryMap);
  m_tables->addPanel(m_roofline);
  m_tables->addPanel(m_accuracy);
  m_tables->addPanel(trials);
  m_tables->addPanel(m_tuning);
  m_tables->addPanel(m_runs);
  m_tables->addPanel(m_advice);
  m_tables->addPanel(ranking);
  m_tables->addPanel(problems);
  m_tables->addPanel(differences);
  m_outline->offerPanel(m_search, false);
  m_tables->offerPanel(differences, false);
  m_tables->offerPanel(ranking, false);
  m_tables->offerPanel(trials, false);
  m_tables->offerPanel(m_tuning, false);
  resetDocks();
  new ViewMemory(workbench, *m_views);

  connect(m_search, &SearchPanel::searching, this, [this](bool isSearching) {
    isSearching ? m_outline->showPanel(m_search) : m_outline->offerPanel(m_search, false);
  });
  connect(&workbench.ranker, &Ranker::measured, this, [this, ranking] { m_tables->showPanel(ranking); });
  connect(&workbench.document, &Document::modelChanged, this, [this, ranking, trials] {
    for (QWidget* panel : std::to_array<QWidget*>({ranking, trials})) m_tables->offerPanel(panel, false);
  });
  connect(&workbench.searcher, &Searcher::started, this, [this, trials] { m_tables->showPanel(trials); });
  connect(&workbench.weigher, &Weigher::tradeoffStarted, this, [this] { m_tables->showPanel(m_memoryMap); });
  connect(&workbench.tuner, &Tuner::started, this, &Workspace::showTuning);
  connect(m_tables->panels(), &QStackedWidget::currentChanged, this, [this, trials] {
    // Charts need more height than tables.
    const int wanted = std::min(m_memoryMap->isVisible() ? 350 : 310, height() * 2 / 5);
    const auto charts = std::to_array<QWidget*>({m_accuracy, trials, m_tuning, m_roofline, m_memoryMap});
    if (std::ranges::any_of(charts, &QWidget::isVisible) && m_tables->height() < wanted)
      resizeDocks({m_tables}, {wanted}, Qt::Vertical);
  });
  connect(&workbench.comparer, &Comparer::changed, this, [this, &workbench, differences] {
    workbench.comparer.compared() ? m_tables->showPanel(differences) : m_tables->offerPanel(differences, false);
  });
}

QList<QAction*> Workspace::dockActions() const {
  return {m_outline->toggleViewAction(), m_fusion->toggleViewAction(), m_inspector->toggleViewAction(),
          m_tables->toggleViewAction()};
}

void Workspace::showRuns() { m_tables->showPanel(m_runs); }

void Workspace::showTimeline() { m_tables->showPanel(m_timeline); }

void Workspace::showMemory() {
  m_fusion->showPanel(m_memory);
  m_tables->showPanel(m_memoryMap);
  m_memoryMap->showMap();
}

void Workspace::showAccuracy() { m_tables->showPanel(m_accuracy); }

void Workspace::showTuning() { m_tables->showPanel(m_tuning); }

void Workspace::showRoofline() { m_tables->showPanel(m_roofline); }

void Workspace::showAdvice() { m_tables->showPanel(m_advice); }

void Workspace::showCode() { m_inspector->showPanel(m_code); }

void Workspace::showNotes() {
  m_inspector->showPanel(m_notes);
  m_notes->setFocus();
}

void Workspace::toggleDocks() {
  const std::array docks{m_outline, m_fusion, m_inspector, m_tables};
  const bool areHidden = std::ranges::all_of(docks, &QWidget::isHidden);
  for (PanelDock* dock : docks) dock->setVisible(areHidden);
}

void Workspace::resetDocks() {
  const auto place = [this](PanelDock* dock, Qt::DockWidgetArea area) {
    removeDockWidget(dock);
    addDockWidget(area, dock);
    dock->setFloating(false);
    dock->show();
  };
  place(m_outline, Qt::LeftDockWidgetArea);
  place(m_fusion, Qt::LeftDockWidgetArea);
  place(m_inspector, Qt::RightDockWidgetArea);
  place(m_tables, Qt::BottomDockWidgetArea);
  resizeDocks({m_outline, m_inspector}, {290, 330}, Qt::Horizontal);
  resizeDocks({m_outline, m_fusion, m_tables}, {340, 500, 222}, Qt::Vertical);
}

}  // namespace fusescope::ui
