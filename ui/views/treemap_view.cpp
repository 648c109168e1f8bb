#include "ui/views/treemap_view.h"

#include <QMouseEvent>
#include <QPainter>
#include <QToolTip>

#include "ui/document/document.h"
#include "ui/style/appearance.h"
#include "ui/widgets/controls.h"
#include "ui/widgets/strings.h"

namespace fusescope::ui {

TreemapView::TreemapView(Document& document) : m_document(&document) {
  setObjectName("Treemap");
  setAccessibleName("Treemap");
  setMouseTracking(true);
}

void TreemapView::chart(Treemap::Measure measure, Treemap::Grouping grouping) {
  m_hovered = nullptr;
  m_diagram = m_document->diagram();
  m_treemap = Treemap(*m_diagram, measure, grouping);
  m_treemap.layOut(rect());
  QStringList largest;
  for (const Treemap::Tile& tile : m_treemap.tiles() | std::views::take(10)) largest << tile.label + ' ' + tile.figure;
  setAccessibleDescription(largest.join("; "));
  update();
}

bool TreemapView::event(QEvent* event) {
  if (event->type() != QEvent::ToolTip) return QWidget::event(event);
  const QString text = m_hovered ? m_hovered->label + '\n' + m_hovered->figure : QString();
  QToolTip::showText(static_cast<QHelpEvent*>(event)->globalPos(), plainToolTip(text), this);
  return true;
}

void TreemapView::paintEvent(QPaintEvent* /*event*/) {
  QPainter painter(this);
  if (m_treemap.tiles().empty()) {
    paintPlaceholder(painter, rect(), "This model has none.");
  } else {
    m_treemap.paint(painter, currentTheme(), m_hovered);
  }
}

void TreemapView::resizeEvent(QResizeEvent* /*event*/) { m_treemap.layOut(rect()); }

void TreemapView::mouseMoveEvent(QMouseEvent* event) {
  const Treemap::Tile* tile = m_treemap.tileAt(event->position());
  if (std::exchange(m_hovered, tile) != tile) update();
}

void TreemapView::mousePressEvent(QMouseEvent* event) {
  const Treemap::Tile* tile = m_treemap.tileAt(event->position());
  if (!tile) return;
  m_document->select(tile->items.size() == 1 ? Selection::of(m_diagram, tile->items.front())
                                             : Selection{m_diagram->originsOf(tile->items)},
                     this);
}

void TreemapView::leaveEvent(QEvent* /*event*/) {
  m_hovered = nullptr;
  update();
}

}  // namespace fusescope::ui
