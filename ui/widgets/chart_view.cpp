#include "ui/widgets/chart_view.h"

#include <QMouseEvent>
#include <QPainter>
#include <QToolTip>

#include "renderers/paint/painter_surface.h"
#include "ui/style/appearance.h"
#include "ui/widgets/controls.h"
#include "ui/widgets/strings.h"

namespace fusescope::ui {

ChartView::ChartView(const QString& name) {
  setAccessibleName(name);
  setMouseTracking(true);
  setMinimumHeight(90);
  connect(&Appearance::instance(), &Appearance::changed, this, &ChartView::outdate);
}

void ChartView::setContent(Content content) {
  m_content = std::move(content);
  setFocusPolicy(m_content.pick ? Qt::StrongFocus : Qt::NoFocus);
  outdate();
}

void ChartView::setPlaceholder(const QString& text) {
  m_placeholder = text;
  setContent({});
}

void ChartView::outdate() {
  m_chart.reset();
  m_hovered.reset();
  update();
}

const Chart& ChartView::chart() {
  if (!m_chart || m_chart->drawing.area.size() != size())
    m_chart = m_content.make ? m_content.make(size(), currentTheme()) : Chart();
  return *m_chart;
}

bool ChartView::event(QEvent* event) {
  if (event->type() == QEvent::Leave) hover(nullptr);
  if (event->type() != QEvent::ToolTip || !m_content.describe) return QWidget::event(event);
  const auto* help = static_cast<QHelpEvent*>(event);
  const Chart::Spot* spot = chart().spotAt(help->pos());
  QToolTip::showText(help->globalPos(), spot ? plainToolTip(m_content.describe(spot->record)) : QString(), this);
  return true;
}

void ChartView::paintEvent(QPaintEvent* /*event*/) {
  QPainter painter(this);
  painter.fillRect(rect(), currentTheme().surface);
  if (!m_content.make) {
    paintPlaceholder(painter, rect(), m_placeholder);
    return;
  }

  PainterSurface surface(painter);
  chart().drawing.paint(surface, 1);
  if (m_hovered) paintDot(surface, *m_hovered, 7, {}, {currentTheme().accent, 1.5});
}

void ChartView::hover(const Chart::Spot* spot) {
  const std::optional<QPointF> hovered = spot && m_content.pick ? std::optional(spot->at) : std::nullopt;
  if (std::exchange(m_hovered, hovered) == hovered) return;
  setCursor(hovered ? Qt::PointingHandCursor : Qt::ArrowCursor);
  update();
}

/// From a copy, as picking may replace the content.
void ChartView::pick(int record) const {
  if (const auto picked = m_content.pick) picked(record);
}

void ChartView::mouseMoveEvent(QMouseEvent* event) { hover(chart().spotAt(event->position())); }

void ChartView::mousePressEvent(QMouseEvent* event) {
  const Chart::Spot* spot = chart().spotAt(event->position());
  if (spot && event->button() == Qt::LeftButton) pick(spot->record);
}

void ChartView::keyPressEvent(QKeyEvent* event) {
  std::vector<Chart::Spot> spots = chart().spots;
  if (spots.empty() || (event->key() != Qt::Key_Left && event->key() != Qt::Key_Right)) {
    QWidget::keyPressEvent(event);
    return;
  }
  std::ranges::stable_sort(spots, {}, [](const Chart::Spot& spot) { return spot.at.x(); });
  if (event->key() == Qt::Key_Left) std::ranges::reverse(spots);
  const auto current = std::ranges::find(spots, m_content.current, &Chart::Spot::record);
  if (current != spots.end() - 1) pick(current == spots.end() ? spots.front().record : std::next(current)->record);
}

}  // namespace fusescope::ui
