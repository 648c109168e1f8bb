#include "ui/views/views.h"

#include <QAbstractItemView>
#include <QApplication>
#include <QMenu>
#include <QSplitter>
#include <QStackedWidget>

#include "model/units.h"
#include "ui/document/workbench.h"
#include "ui/views/model_page.h"
#include "ui/views/pane.h"
#include "ui/widgets/banner.h"
#include "ui/widgets/controls.h"
#include "ui/widgets/strings.h"

namespace fusescope::ui {
namespace {

QString nodesIn(const DiagramPtr& diagram) {
  return diagram ? shown(counted(std::ssize(diagram->graph->nodes), "node")) : QString();
}

}  // namespace

QStringList Views::titles() { return {"Original", "Optimized", "DFP", "Side by side", "Model", "Compare"}; }

Views::Views(Workbench& workbench)
    : m_workbench(&workbench), m_tabs(makeTabs("Views", titles())), m_pages(new QStackedWidget) {
  const QStringList help{"The model as it is in its file",
                         "The model after the rewrites",
                         "The clusters that run, with their loops, tiles and buffers",
                         "The original beside what it becomes",
                         "Versions, metadata, and where the parameters and MACs are",
                         "The open model beside another"};
  for (int tab = 0; tab < m_tabs->count(); ++tab)
    m_tabs->setTabToolTip(tab, withShortcut(help[tab], QString("Ctrl+%1").arg(tab + 1)));
  m_tabs->setTabVisible(static_cast<int>(View::Compare), false);
  QFrame* header = makeFrame("header");
  m_header = makeRow(header, {7, 0, 8, 0}, 2);
  m_header->addWidget(m_tabs);
  m_header->addStretch();
  m_header->addItem(m_gap = new QSpacerItem(6, 0, QSizePolicy::Fixed));

  auto* banner = new Banner;
  connect(&workbench.document, &Document::noticed, banner, &Banner::present);
  m_pages->addWidget(makePanes());
  m_pages->addWidget(new ModelPage(workbench));
  QVBoxLayout* column = makeColumn(this);
  column->addWidget(header);
  column->addWidget(banner);
  column->addWidget(m_pages, 1);

  m_pending.setSingleShot(true);
  connect(&m_pending, &QTimer::timeout, this, &Views::refresh);
  connect(m_tabs, &QTabBar::currentChanged, this, &Views::arrange);
  followWorkbench();
  arrange();
}

QWidget* Views::makePanes() {
  auto* splitter = new QSplitter;
  splitter->setChildrenCollapsible(false);
  splitter->setHandleWidth(1);
  const QStringList names{"Original", "Optimized", "DFP", "Compared"};
  for (const PaneId id : {OriginalPane, OptimizedPane, DfpPane, OtherPane}) {
    splitter->addWidget(m_panes[id] = new Pane(names[id], *m_workbench));
    const Canvas* canvas = m_panes[id]->canvas();
    connect(canvas, &Canvas::historyChanged, this, &Views::historyChanged);
    connect(canvas, &Canvas::contextMenuOpening, this, &Views::contextMenuOpening);
    connect(qApp, &QApplication::focusChanged, this, [this, id](const QWidget*, const QWidget* now) {
      if (m_panes[id]->isAncestorOf(now) && std::exchange(m_focused, id) != id) emit historyChanged();
    });
  }
  for (const auto& [pane, other] : {std::pair(OptimizedPane, DfpPane), std::pair(DfpPane, OptimizedPane)}) {
    m_panes[pane]->addToCaption(makeButton("Show " + names[other], "small", [this, other] {
      m_beside = other;
      arrange();
    }));
  }
  m_panes[OtherPane]->addToCaption(makeButton("Close comparison", "small", [this] { m_workbench->comparer.close(); }));
  return splitter;
}

void Views::followWorkbench() {
  const auto schedule = [this] { m_pending.start(); };
  connect(&m_workbench->document, &Document::opened, this, [this] { setView(View::Original); });
  connect(&m_workbench->document, &Document::modelChanged, this, [this] {
    for (Pane* pane : m_panes) pane->present(nullptr, {}, {});
  });
  connect(&m_workbench->document, &Document::recipeChanged, this, &Views::arrange);
  connect(&m_workbench->colouring, &Colouring::changed, this, schedule);
  connect(&m_workbench->planner, &Planner::optimizedChanged, this, schedule);
  connect(&m_workbench->planner, &Planner::statusChanged, this, schedule);
  connect(&m_workbench->measurer, &Measurer::firstMeasured, this, [this] {
    if (view() == View::Original || view() == View::Model) setView(View::Dfp);
  });
  connect(&m_workbench->comparer, &Comparer::changed, this, [this] {
    const bool isComparing = m_workbench->comparer.compared() != nullptr;
    if (!isComparing && view() == View::Compare) setView(View::Original);
    m_panes[OtherPane]->present(nullptr, {}, {});
    m_tabs->setTabVisible(static_cast<int>(View::Compare), isComparing);
    m_tabs->updateGeometry();
    if (isComparing) setView(View::Compare);
  });
}

Views::View Views::view() const { return static_cast<View>(m_tabs->currentIndex()); }

void Views::setView(View view) { m_tabs->setCurrentIndex(static_cast<int>(view)); }

std::vector<Views::PaneId> Views::panesInFront() const {
  switch (view()) {
    case View::Optimized: return {OptimizedPane};
    case View::Dfp: return {DfpPane};
    case View::SideBySide: return {OriginalPane, m_beside};
    case View::Compare: return {OriginalPane, OtherPane};
    default: return {OriginalPane};
  }
}

Canvas* Views::canvas() const {
  const std::vector<PaneId> panes = panesInFront();
  return m_panes[std::ranges::contains(panes, m_focused) ? m_focused : panes.front()]->canvas();
}

void Views::offerCommandsOn(QAbstractItemView& list) {
  list.setContextMenuPolicy(Qt::CustomContextMenu);
  connect(&list, &QWidget::customContextMenuRequested, this, [this, &list](QPoint at) {
    if (!list.indexAt(at).isValid()) return;
    list.setCurrentIndex(list.indexAt(at));
    auto* menu = new QMenu(&list);
    menu->setAttribute(Qt::WA_DeleteOnClose);
    emit contextMenuOpening(menu);
    menu->popup(list.viewport()->mapToGlobal(at));
  });
}

void Views::markMatches(const QString& query) {
  m_query = query;
  for (const PaneId id : panesInFront()) {
    if (m_panes[id]->canvas()->diagram()) m_panes[id]->canvas()->search(query);
  }
}

void Views::addToHeader(QWidget* widget) {
  if (qobject_cast<QToolButton*>(widget)) {
    m_header->insertWidget(m_header->indexOf(m_gap), widget);
  } else {
    m_header->addWidget(widget);
  }
}

/// Shows the panes of the current view, and asks for what they need.
void Views::arrange() {
  const std::vector<PaneId> panes = panesInFront();
  if (view() == View::Optimized || view() == View::Dfp) m_beside = panes.front();
  const bool hadFocus = m_pages->isAncestorOf(QApplication::focusWidget());
  bool isRearranged = false;
  for (const PaneId id : {OriginalPane, OptimizedPane, DfpPane, OtherPane}) {
    const bool isInFront = std::ranges::contains(panes, id);
    isRearranged = isRearranged || isInFront == m_panes[id]->isHidden();
    m_panes[id]->setVisible(isInFront);
  }
  if (isRearranged) static_cast<QSplitter*>(m_pages->widget(0))->setSizes(QList<int>(PaneCount, width()));
  m_pages->setCurrentIndex(view() == View::Model ? 1 : 0);
  // A canvas that is hidden would pass the keyboard to whatever comes next.
  if (hadFocus && isRearranged) canvas()->setFocus();
  if (hadFocus && view() == View::Model) m_pages->setFocus();
  if (std::ranges::contains(panes, OptimizedPane)) m_workbench->planner.requireOptimized();
  if (std::ranges::contains(panes, DfpPane)) m_workbench->planner.requirePlan();
  m_pending.start();
  emit viewChanged();
  emit historyChanged();
}

void Views::present(PaneId pane) {
  const Planner& planner = m_workbench->planner;
  const auto show = [&](const QString& title, const QString& detail, const DiagramPtr& diagram,
                        const QString& placeholder, Overlay overlay) {
    m_panes[pane]->setCaption(panesInFront().size() > 1 ? title : QString(), detail);
    m_panes[pane]->present(diagram, placeholder, std::move(overlay));
  };
  if (const ComparedModelsPtr& compared = m_workbench->comparer.compared(); compared && view() == View::Compare) {
    const ComparedModels::Side& side = pane == OtherPane ? compared->b : compared->a;
    show(pane == OtherPane ? "B" : "A", fromPath(side.file.parent_path().filename() / side.file.filename()),
         side.diagram, {}, side.marks);
  } else if (pane == DfpPane) {
    show("DFP", planner.plan() ? shown(counted(std::ssize(planner.plan()->clusters), "cluster")) : QString(),
         planner.diagram(), planner.placeholder(), m_workbench->colouring.overlay());
  } else if (pane == OptimizedPane) {
    show("Optimized", nodesIn(planner.optimizedDiagram()), planner.optimizedDiagram(), planner.optimizedPlaceholder(),
         m_workbench->colouring.overlay());
  } else {
    const DiagramPtr& diagram = m_workbench->document.diagram();
    show("Original", nodesIn(diagram), diagram, {}, m_workbench->colouring.overlay());
  }
}

void Views::refresh() {
  const std::vector<PaneId> panes = panesInFront();
  for (const PaneId pane : panes) present(pane);
  const DiagramPtr front = m_panes[panes.front()]->canvas()->diagram();
  if (std::exchange(m_diagram, front) != front) {
    emit diagramChanged();
  } else if (panes.size() > 1 && !m_query.isEmpty()) {
    markMatches(m_query);
  }
}

}  // namespace fusescope::ui
