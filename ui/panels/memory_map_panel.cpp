#include "ui/panels/memory_map_panel.h"

#include <QMenu>
#include <QScrollArea>
#include <QStackedWidget>

#include "model/distinct.h"
#include "model/units.h"
#include "optimizer/memory/strategies.h"
#include "optimizer/node_choices.h"
#include "profiler/memory/budget.h"
#include "renderers/charts/tradeoff_chart.h"
#include "ui/dialogs/file_dialogs.h"
#include "ui/document/memory_choices.h"
#include "ui/document/workbench.h"
#include "ui/inspector/wording.h"
#include "ui/panels/memory_figures.h"
#include "ui/panels/memory_view.h"
#include "ui/widgets/chart_view.h"
#include "ui/widgets/choice_button.h"
#include "ui/widgets/controls.h"
#include "ui/widgets/label.h"
#include "ui/widgets/strings.h"

namespace fusescope::ui {
namespace {

/// `clusters` is sorted, and so is the result.
std::vector<int> stepsOfClusters(const MemoryMap& map, std::span<const int> clusters) {
  std::vector<int> steps;
  for (int step = 0; step < std::ssize(map.steps); ++step) {
    if (std::ranges::binary_search(clusters, map.steps[step].cluster)) steps.push_back(step);
  }
  return steps;
}

/// Likewise.
std::vector<int> blocksWrittenBy(const MemoryMap& map, std::span<const int> clusters) {
  const auto isAmong = [&](int cluster) { return std::ranges::binary_search(clusters, cluster); };
  std::vector<int> blocks;
  for (int block = 0; block < std::ssize(map.blocks); ++block) {
    if (std::ranges::any_of(map.blocks[block].producers, isAmong)) blocks.push_back(block);
  }
  return blocks;
}

QString describeTradeoffPoint(const Tradeoff& tradeoff, const Tradeoff::Point& point) {
  const bool isFree = point.budget == 0;
  std::string text = formatted("{} in {} ± {}{}", formatBytes(static_cast<double>(point.bytes)),
                               formatMilliseconds(point.latency.median), formatMilliseconds(point.latency.spread()),
                               isFree ? "" : ", " + tradeoff.changeOf(point).verdict());
  for (const MemoryMap::Saving& saving : point.savings)
    text += formatted("\n{}: {}", titleOfStrategy(saving.strategy), saving.what);
  return shown(text + (isFree ? "\nClick to remove the budget"
                              : "\nClick for a budget of " + formatBytes(static_cast<double>(point.budget))));
}

}  // namespace

MemoryMapPanel::MemoryMapPanel(Workbench& workbench)
    : m_workbench(&workbench),
      m_view(new MemoryView),
      m_tradeoff(new ChartView("Latency against memory")),
      m_pages(new QStackedWidget),
      m_tabs(makeTabs("Memory pages", {"Map", "Trade-off"}, "segments")),
      m_status(new Label({}, Tone::Muted, Lettering::Small)),
      m_figures(new QScrollArea) {
  setWindowTitle("Memory map");
  m_pages->addWidget(m_view);
  m_pages->addWidget(m_tradeoff);
  m_status->setObjectName("Memory status");
  m_figures->setObjectName("Memory figures");
  m_figures->setWidgetResizable(true);
  m_figures->setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
  QFrame* aside = makeFrame("aside");
  makeColumn(aside, {1, 0, 0, 0})->addWidget(m_figures);
  QVBoxLayout* column = makeColumn(nullptr);
  column->addWidget(makeHeader());
  column->addWidget(m_pages, 1);
  QHBoxLayout* row = makeRow(this);
  row->addLayout(column, 1);
  row->addWidget(aside);

  connect(m_tabs, &QTabBar::currentChanged, this, [this](int page) {
    m_pages->setCurrentIndex(page);
    showStatus();
  });
  connect(&workbench.measurer, &Measurer::changed, this, &MemoryMapPanel::refresh);
  connect(&workbench.planner, &Planner::statusChanged, this, &MemoryMapPanel::refresh);
  connect(&workbench.weigher, &Weigher::changed, this, &MemoryMapPanel::refresh);
  connect(&workbench.weigher, &Weigher::tradeoffStarted, this, [this] { m_tabs->setCurrentIndex(1); });
  connect(&workbench.document, &Document::selectionChanged, this, [this](const QObject* origin) {
    if (origin != this && isVisible()) followSelection(true);
  });
  connect(m_view, &MemoryView::blockPicked, this, &MemoryMapPanel::pickBlock);
  connect(m_view, &MemoryView::stepPicked, this, &MemoryMapPanel::pickStep);
  connect(m_view, &MemoryView::menuRequested, this, &MemoryMapPanel::offerMarks);
  connect(m_view, &MemoryView::budgetChosen, this,
          [&workbench](std::int64_t bytes) { setMemoryBudget(workbench.document, bytes); });
}

QWidget* MemoryMapPanel::makeHeader() {
  QFrame* header = makeFrame("header");
  header->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);  // it never widens the window
  QHBoxLayout* row = makeRow(header, {8, 3, 6, 3}, 2);
  row->addWidget(m_tabs);
  row->addSpacing(8);
  row->addWidget(m_status, 1);
  const auto addButton = [&](const QString& text, const QString& icon, const std::function<void()>& clicked) {
    QToolButton* button = makeToolButton(this, text, icon, clicked);
    row->addWidget(button);
    return button;
  };
  const std::array forMap{addButton("Zoom the Map In", "zoom-in", [this] { m_view->zoomIn(); }),
                          addButton("Zoom the Map Out", "zoom-out", [this] { m_view->zoomOut(); }),
                          addButton("Show the Whole Map", "fit", [this] { m_view->zoomToFit(); })};
  Weigher& weigher = m_workbench->weigher;
  QPushButton* measure = makeButton("Measure the trade-off", "small", [&weigher] { weigher.measureTradeoff(); });
  row->addWidget(measure);
  measure->hide();
  addButton("Export the Chart…", "export", [this] { askForPicture(); });
  connect(&weigher, &Weigher::changed, measure, [measure, &weigher] { measure->setEnabled(!weigher.isBusy()); });
  connect(m_tabs, &QTabBar::currentChanged, this, [forMap, measure](int page) {
    for (QToolButton* button : forMap) button->setVisible(page == 0);
    measure->setVisible(page != 0);
  });
  return header;
}

void MemoryMapPanel::showMap() { m_tabs->setCurrentIndex(0); }

bool MemoryMapPanel::showsMap() const { return m_tabs->currentIndex() == 0; }

void MemoryMapPanel::showEvent(QShowEvent* /*event*/) {
  m_workbench->planner.requirePlan();
  refresh();
  followSelection(true);
}

void MemoryMapPanel::refresh() {
  if (!isVisible()) return;
  const Planner& planner = m_workbench->planner;
  const PlanPtr& plan = planner.plan();
  const PlanPtr before = m_view->plan();
  m_view->setPlan(plan && plan->memory ? plan : nullptr,
                  plan ? sentence(whyNoMemoryMap(*plan)) + '.' : planner.placeholder());
  m_view->setBudget(m_workbench->document.recipe().memory.budget, !planner.isCurrent());
  if (m_view->plan() != before) followSelection(false);
  showFigures();
  showTradeoff();
  showStatus();
}

void MemoryMapPanel::showFigures() {
  const PlanPtr& plan = m_view->plan();
  m_figures->parentWidget()->setVisible(plan != nullptr);
  if (!plan) return;
  const Measurer& measurer = m_workbench->measurer;
  const MemoryTaken taken = measurer.latest() ? MemoryTaken::of(measurer.latest()->profile) : MemoryTaken();
  m_figures->setFixedWidth(fontMetrics().horizontalAdvance('x') * (plan->memory->device ? 41 : 30));
  m_figures->setWidget(makeMemoryFigures(*plan->memory, !m_workbench->planner.isCurrent(), taken, measurer.isStale()));
}

void MemoryMapPanel::showTradeoff() {
  const Weigher& weigher = m_workbench->weigher;
  const std::shared_ptr<const Tradeoff> tradeoff = weigher.tradeoff();
  if (!tradeoff) {
    m_tradeoff->setPlaceholder(weigher.isBusy() ? "Measuring…"
                                                : "Measure the trade-off to see what less memory costs in time.\n"
                                                  "The model is planned under ever smaller budgets, down to the least "
                                                  "that fits, and each plan is timed.");
    return;
  }
  const bool isStale = weigher.isTradeoffStale();
  const PlanPtr& plan = m_view->plan();
  const auto found = std::ranges::find(tradeoff->points, plan ? plan->memory->counted() : -1, &Tradeoff::Point::bytes);
  const int current =
      isStale || found == tradeoff->points.end() ? none : static_cast<int>(found - tradeoff->points.begin());
  m_tradeoff->setContent(
      {[=](QSizeF size, const Theme& theme) { return tradeoffChart(*tradeoff, size, theme, current, isStale); },
       [tradeoff](int point) { return describeTradeoffPoint(*tradeoff, tradeoff->points[point]); },
       [tradeoff, &document = m_workbench->document](int point) {
         Recipe recipe = document.recipe();
         recipe.memory.budget = tradeoff->points[point].budget;
         recipe.memory.countsTotal = tradeoff->countsTotal;
         document.setRecipe(recipe, "taking a point of the trade-off");
       },
       current});
}

void MemoryMapPanel::showStatus() {
  const Weigher& weigher = m_workbench->weigher;
  const MemoryMap* map = m_view->plan() ? m_view->plan()->memory.get() : nullptr;
  m_status->setTone(Tone::Muted);
  if (!showsMap()) {
    m_status->setText(!weigher.tradeoff()                      ? ""
                      : weigher.isTradeoffStale()              ? wording::outdated
                      : weigher.tradeoff()->points.size() == 1 ? "No strategy that is allowed makes the plan smaller."
                                                               : "Click a point to take its budget.");
  } else if (!map || !m_picked.isEmpty()) {
    m_status->setText(m_picked);
  } else {
    m_status->setText(shown(formatted("Counting {}: {}", whatIsCounted(map->countsTotal), describeFit(*map))));
    if (!map->shortfall.empty()) m_status->setTone(Tone::Danger);
    if (!m_workbench->planner.isCurrent()) m_status->setTone(Tone::Faint);
  }
}

void MemoryMapPanel::followSelection(bool reveal) {
  m_picked.clear();
  if (const PlanPtr& plan = m_view->plan(); plan && plan == m_workbench->planner.plan()) {
    const Selection& selection = m_workbench->document.selection();
    const std::vector<int> clusters =
        m_workbench->planner.clustersOf(selection.edge ? Selection{selection.edge->from} : selection);
    m_view->setSelected(blocksWrittenBy(*plan->memory, clusters), stepsOfClusters(*plan->memory, clusters), reveal);
  }
  showStatus();
}

void MemoryMapPanel::pickBlock(int block) {
  if (block == none) {
    m_workbench->document.select({});
    return;
  }
  const MemoryMap& map = *m_view->plan()->memory;
  const MemoryMap::Block& picked = map.blocks[block];
  std::vector<int> clusters = picked.producers;
  clusters.append_range(picked.consumers);
  sortWithoutRepeats(clusters);
  m_workbench->document.select(m_workbench->planner.selectionOf(clusters), this);
  m_view->setSelected({block}, stepsOfClusters(map, clusters), false);
  m_picked = shown(formatted("{} of {} in {}: {}", nameOf(picked.kind), formatBytes(static_cast<double>(picked.bytes)),
                             describeLife(picked), picked.name));
  showStatus();
}

void MemoryMapPanel::pickStep(int step) {
  const Plan& plan = *m_view->plan();
  const MemoryMap& map = *plan.memory;
  std::vector<int> blocks = blocksAliveAt(map, step);
  sortWithoutRepeats(blocks);
  std::vector clusters{map.steps[step].cluster};
  for (const int block : blocks) clusters.append_range(map.blocks[block].producers);
  // The later parts of a Concat are yet to be written.
  std::erase_if(clusters, [now = map.steps[step].cluster](int cluster) { return cluster > now; });
  sortWithoutRepeats(clusters);
  m_workbench->document.select(m_workbench->planner.selectionOf(clusters), this);
  m_picked = shown(formatted("{} in {} alive at {}", formatBytes(static_cast<double>(map.steps[step].liveBytes)),
                             counted(std::ssize(blocks), "buffer"), describeStep(plan, step)));
  m_view->setSelected(std::move(blocks), {step}, true);
  showStatus();
}

void MemoryMapPanel::offerMarks(int block, QPoint at) {
  using enum MemoryMap::Block::Kind;
  const MemoryMap::Block& picked = m_view->plan()->memory->blocks[block];
  if (picked.origins.empty() || picked.kind == Tiles || picked.kind == Scratch || picked.kind == Output) return;
  Document& document = m_workbench->document;
  const NodeChoices marks = locatedMarks(document);
  auto* menu = new QMenu(this);
  menu->setAttribute(Qt::WA_DeleteOnClose);
  for (const auto& [text, mark] :
       {std::pair("Recompute Result", memory::recomputeMark), std::pair("Swap Result", memory::swapMark)}) {
    const bool isMarked = isChosen(marks, mark, picked.origins);
    addMenuChoice(*menu, text, isMarked, [&document, nodes = picked.origins, mark, isMarked] {
      markNodes(document, nodes, isMarked ? "" : mark);
    });
  }
  menu->popup(at);
}

void MemoryMapPanel::askForPicture() {
  const std::shared_ptr<const Tradeoff>& tradeoff = m_workbench->weigher.tradeoff();
  if (showsMap() ? !m_view->plan() : !tradeoff) {
    emit m_workbench->document.noticed({.text = "There is no chart to export yet."});
    return;
  }
  const Drawing drawing = showsMap() ? memoryDrawing(*m_view->plan(), currentTheme())
                                     : tradeoffChart(*tradeoff, usualTradeoffSize, currentTheme()).drawing;
  askWhereToSave(
      window(), "Export Chart", m_workbench->document.stem() + (showsMap() ? ".memory" : ".tradeoff"), drawingFilters(),
      [&exporter = m_workbench->exporter, drawing](const auto& file) { exporter.exportDrawing(drawing, file); });
}

}  // namespace fusescope::ui
