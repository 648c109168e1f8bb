#include "ui/views/pane.h"

#include <QScopedValueRollback>

#include "ui/document/workbench.h"
#include "ui/widgets/controls.h"
#include "ui/widgets/label.h"

namespace fusescope::ui {

Pane::Pane(const QString& name, Workbench& workbench)
    : m_workbench(&workbench),
      m_canvas(new Canvas),
      m_caption(makeFrame("header")),
      m_title(new Label({}, Tone::Normal, Lettering::Strong)),
      m_detail(new Label({}, Tone::Muted)) {
  m_canvas->setObjectName(name);
  m_canvas->setAccessibleName(name + " graph");
  m_canvas->setTheme(currentTheme());
  m_detail->setElideMode(Qt::ElideLeft);
  m_caption->setFixedHeight(33);
  QHBoxLayout* row = makeRow(m_caption, {16, 0, 6, 0}, 8);
  row->addWidget(m_title);
  row->addWidget(m_detail, 1);
  QVBoxLayout* column = makeColumn(this);
  column->addWidget(m_caption);
  column->addWidget(m_canvas, 1);

  connect(&Appearance::instance(), &Appearance::changed, this, [this] { m_canvas->setTheme(currentTheme()); });
  connect(m_canvas, &Canvas::selectionChanged, this, &Pane::publishSelection);
  connect(m_canvas, &Canvas::currentItemChanged, this, &Pane::publishSelection);
  connect(m_canvas, &Canvas::edgePicked, this, [this](int signal, ItemId target) {
    const DiagramPtr& diagram = m_canvas->diagram();
    const ComparedModelsPtr& compared = m_workbench->comparer.compared();
    const bool isOtherModel = compared && diagram == compared->b.diagram;  // which has no Plan
    m_workbench->document.select(isOtherModel ? Selection() : Selection{.edge = Edge::of(diagram, signal, target)},
                                 this);
  });
  connect(&workbench.document, &Document::selectionChanged, this, [this](const QObject* origin) {
    if (origin == this) return;
    m_isBehind = !isVisible();
    if (!m_isBehind) followSelection(origin != &m_workbench->planner);  // a new Plan moves no view
  });
}

void Pane::setCaption(const QString& title, const QString& detail) {
  m_title->setText(title);
  m_detail->setText(detail);
  m_caption->setVisible(!title.isEmpty());
}

void Pane::addToCaption(QWidget* widget) { m_caption->layout()->addWidget(widget); }

void Pane::present(const DiagramPtr& diagram, const QString& placeholder, Overlay overlay) {
  const DiagramPtr before = m_canvas->diagram();
  m_canvas->setPlaceholder(placeholder);
  if (diagram != before) {
    const QScopedValueRollback following(m_isFollowing, true);
    m_canvas->setOverlay({});  // the old one may speak of clusters that are gone
    m_canvas->setDiagram(diagram, before != nullptr);
  }
  m_canvas->setOverlay(std::move(overlay));
  if (diagram && (std::exchange(m_isBehind, false) || !before)) followSelection(true);
}

void Pane::publishSelection() {
  const DiagramPtr diagram = m_canvas->diagram();
  if (m_isFollowing || !diagram) return;
  Selection selection{.nodes = m_canvas->selection()};
  if (const ItemId item = m_canvas->currentItem(); item != none) {
    if (Selection one = Selection::of(diagram, item); one.nodes.size() == selection.nodes.size())
      selection = std::move(one);
  }
  m_workbench->select(std::move(selection), diagram, this);
}

void Pane::followSelection(bool reveal) {
  const QScopedValueRollback following(m_isFollowing, true);
  const Selection& selection = m_workbench->document.selection();
  const DiagramPtr diagram = m_canvas->diagram();
  m_canvas->markEdge(selection.edge ? selection.edge->tensor : QString());
  if (reveal && diagram && selection.diagram == diagram) {
    m_canvas->goTo(selection.item);
    return;
  }
  const ComparedModelsPtr& compared = m_workbench->comparer.compared();
  const bool isOtherModel = compared && diagram == compared->b.diagram;
  m_canvas->setSelection(isOtherModel ? compared->a.partnersOf(selection.nodes) : selection.nodes);
  if (reveal && diagram && !m_canvas->selection().empty()) m_canvas->revealSelection();
}

}  // namespace fusescope::ui
