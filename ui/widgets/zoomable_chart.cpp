#include "ui/widgets/zoomable_chart.h"

#include <QApplication>
#include <QMouseEvent>
#include <QPainter>
#include <QScrollBar>
#include <QToolTip>
#include <algorithm>
#include <array>
#include <cmath>

#include "ui/widgets/controls.h"
#include "ui/widgets/strings.h"

namespace fusescope::ui {

ZoomableChart::ZoomableChart(const QString& name) {
  setAccessibleName(name);
  setFrameShape(NoFrame);
  viewport()->setMouseTracking(true);
}

void ZoomableChart::setPlaceholder(const QString& text) {
  m_placeholder = text;
  viewport()->update();
}

bool ZoomableChart::viewportEvent(QEvent* event) {
  // The type comes first, as other events also arrive before the subclass is built.
  constexpr std::array gestures{QEvent::Leave, QEvent::ToolTip, QEvent::NativeGesture};
  if (!std::ranges::contains(gestures, event->type()) || isEmpty()) return QAbstractScrollArea::viewportEvent(event);
  if (event->type() == QEvent::Leave) {
    hover({});
  } else if (event->type() == QEvent::ToolTip) {
    const auto* help = static_cast<QHelpEvent*>(event);
    QToolTip::showText(help->globalPos(), plainToolTip(describe(help->pos())), viewport());
  } else if (const auto* pinch = static_cast<QNativeGestureEvent*>(event);
             pinch->gestureType() == Qt::ZoomNativeGesture) {
    zoomBy({std::max(0.1, 1 + pinch->value()), 1}, pinch->position());
  }
  return true;
}

void ZoomableChart::paintEvent(QPaintEvent* /*event*/) {
  QPainter painter(viewport());
  painter.fillRect(viewport()->rect(), currentTheme().surface);
  if (isEmpty()) {
    paintPlaceholder(painter, viewport()->rect(), m_placeholder);
    return;
  }
  PainterSurface surface(painter, 1, {}, &m_cache);
  paintChart(surface);
}

/// The wheel scrolls a chart that is too high to fit, and otherwise zooms, as it always does with Ctrl.
void ZoomableChart::wheelEvent(QWheelEvent* event) {
  constexpr double turnToDouble = 300;
  if (isEmpty()) return;
  const QPoint turn = event->angleDelta();
  if (event->modifiers() & Qt::ShiftModifier || std::abs(turn.x()) > std::abs(turn.y())) {
    panBy(QPointF(-(turn.x() + turn.y()), 0));
  } else if (event->modifiers() & Qt::ControlModifier || verticalScrollBar()->maximum() == 0) {
    const double factor = std::exp2(turn.y() / turnToDouble);
    zoomBy(zoomsUpright(*event) ? QSizeF(1, factor) : QSizeF(factor, 1), event->position());
  } else {
    QAbstractScrollArea::wheelEvent(event);
  }
}

void ZoomableChart::mousePressEvent(QMouseEvent* event) {
  if (event->button() == Qt::LeftButton) m_pressed = event->position();
}

void ZoomableChart::mouseMoveEvent(QMouseEvent* event) {
  if (isEmpty()) return;
  const QPointF at = event->position();
  if (!m_pressed) {
    hover(at);
  } else if (m_isDragging || (at - *m_pressed).manhattanLength() >= QApplication::startDragDistance()) {
    m_isDragging = true;
    viewport()->setCursor(Qt::ClosedHandCursor);
    panBy(*std::exchange(m_pressed, at) - at);
  }
}

void ZoomableChart::mouseReleaseEvent(QMouseEvent* event) {
  if (event->button() != Qt::LeftButton || !std::exchange(m_pressed, std::nullopt)) return;
  viewport()->unsetCursor();
  if (!std::exchange(m_isDragging, false) && !isEmpty()) click(*event);
}

void ZoomableChart::keyPressEvent(QKeyEvent* event) {
  const int direction = event->key() == Qt::Key_Left ? -1 : 1;
  switch (isEmpty() ? 0 : event->key()) {
    case Qt::Key_Left:
    case Qt::Key_Right:
      event->modifiers() & Qt::ShiftModifier ? panBy({direction * width() / 4.0, 0}) : step(direction);
      break;
    case Qt::Key_Plus:
    case Qt::Key_Equal: zoomIn(); break;
    case Qt::Key_Minus: zoomOut(); break;
    case Qt::Key_F: zoomToFit(); break;
    default: QAbstractScrollArea::keyPressEvent(event);
  }
}

}  // namespace fusescope::ui
