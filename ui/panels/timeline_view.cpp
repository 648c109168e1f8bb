#include "ui/panels/timeline_view.h"

#include <QApplication>
#include <QMouseEvent>
#include <QPainter>
#include <QScrollBar>
#include <QToolTip>
#include <cmath>

#include "model/text.h"
#include "model/units.h"
#include "ui/style/appearance.h"
#include "ui/widgets/strings.h"

namespace fusescope::ui {
namespace {

/// The horizontal scroll bar's steps over the whole run.
constexpr double timelineSteps = 1e8;

QString describeSpan(const Timeline& timeline, TimelineChart::Hit hit) {
  if (!hit.span) return {};
  const std::string detail = timeline.detailOf(*hit.span);
  return shown(formatted("{}\n{}{} from {}, in {}{}", timeline.titleOf(*hit.span), detail.empty() ? "" : detail + "\n",
                         formatMilliseconds(hit.span->end - hit.span->start), formatMilliseconds(hit.span->start),
                         timeline.lanes()[hit.lane].name,
                         timeline.device().empty() ? "" : "\nOn " + timeline.device()));
}

}  // namespace

TimelineView::TimelineView() {
  setObjectName("Timeline");
  setAccessibleName("Timeline");
  setFrameShape(NoFrame);
  setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOn);  // so that zooming does not move the lanes
  viewport()->setMouseTracking(true);
  viewport()->setBackgroundRole(QPalette::Base);
  connect(horizontalScrollBar(), &QScrollBar::actionTriggered, this, [this] {
    showRange(horizontalScrollBar()->sliderPosition() / timelineSteps * m_timeline.milliseconds(), length());
  });
  connect(verticalScrollBar(), &QScrollBar::valueChanged, this, [this](int value) { m_chart.scrolled = value; });
}

void TimelineView::setTimeline(Timeline timeline) {
  const double before = m_timeline.milliseconds();
  m_timeline = std::move(timeline);
  m_chart.hovered = nullptr;
  const double scale = before > 0 ? m_timeline.milliseconds() / before : 0;
  showRange(m_chart.from * scale, before > 0 ? length() * scale : m_timeline.milliseconds());
  QStringList lanes;
  for (const Timeline::Lane& lane : m_timeline.lanes())
    lanes << shown(lane.name + ", " + counted(std::ssize(lane.spans), "span"));
  setAccessibleDescription(lanes.join("; "));
}

void TimelineView::setStale(bool isStale) {
  m_chart.isStale = isStale;
  viewport()->update();
}

void TimelineView::setSelected(std::vector<int> clusters, bool reveal) {
  m_chart.selected = std::move(clusters);
  viewport()->update();
  const Timeline::Span* span = reveal ? nearestSelected() : nullptr;
  if (span && (span->end < m_chart.from || span->start > m_chart.to))
    showRange(((span->start + span->end) / 2) - (length() / 2), length());
}

const Timeline::Span* TimelineView::nearestSelected() const {
  const auto distance = [time = (m_chart.from + m_chart.to) / 2](const Timeline::Span& span) {
    return std::max(span.start - time, time - span.end);
  };
  const Timeline::Span* nearest = nullptr;
  for (const Timeline::Lane& lane : m_timeline.lanes()) {
    for (const Timeline::Span& span : lane.spans) {
      const bool isSelected =
          span.kind == TimeSpan::Kind::Cluster && std::ranges::binary_search(m_chart.selected, span.cluster);
      if (isSelected && (!nearest || distance(span) < distance(*nearest))) nearest = &span;
    }
  }
  return nearest;
}

double TimelineView::middle() const {
  const Timeline::Span* span = nearestSelected();
  const double time = span ? (span->start + span->end) / 2 : -1;
  return time >= m_chart.from && time <= m_chart.to ? time : (m_chart.from + m_chart.to) / 2;
}

void TimelineView::showRange(double from, double length) {
  constexpr double leastMilliseconds = 0.001;
  const double whole = m_timeline.milliseconds();
  length = std::min(std::max(length, leastMilliseconds), whole);
  m_chart.from = std::clamp(from, 0.0, whole - length);
  m_chart.to = m_chart.from + length;
  fitScrollBars();
  viewport()->update();
}

void TimelineView::zoomBy(double factor, double time) {
  showRange(time - ((time - m_chart.from) / factor), length() / factor);
}

void TimelineView::panBy(double pixels) {
  showRange(m_chart.from + (pixels / m_chart.plot().width() * length()), length());
}

void TimelineView::fitScrollBars() {
  m_chart.size = viewport()->size();
  const double lanes = m_chart.laneHeight() * static_cast<double>(m_timeline.lanes().size());
  verticalScrollBar()->setRange(0, std::max(0, qRound(lanes - m_chart.plot().height())));
  verticalScrollBar()->setPageStep(qRound(m_chart.plot().height()));
  verticalScrollBar()->setSingleStep(qRound(m_chart.laneHeight()));

  const double steps = m_timeline.milliseconds() > 0 ? timelineSteps / m_timeline.milliseconds() : 0;
  QScrollBar& bar = *horizontalScrollBar();
  bar.setRange(0, qRound((m_timeline.milliseconds() - length()) * steps));
  bar.setPageStep(qRound(length() * steps));
  bar.setSingleStep(bar.pageStep() / 10);
  bar.setValue(qRound(m_chart.from * steps));
  bar.setVisible(bar.maximum() > 0);
}

void TimelineView::step(int direction) {
  if (!m_timeline.plan() || m_timeline.plan()->clusters.empty()) return;
  const std::vector<int>& selected = m_chart.selected;
  const int next = selected.empty() ? 0 : (direction < 0 ? selected.front() : selected.back()) + direction;
  setSelected({std::clamp(next, 0, static_cast<int>(m_timeline.plan()->clusters.size()) - 1)}, true);
  emit picked(std::vector(m_chart.selected));
}

void TimelineView::hover(const Timeline::Span* span) {
  if (std::exchange(m_chart.hovered, span) != span) viewport()->update();
}

bool TimelineView::viewportEvent(QEvent* event) {
  if (event->type() == QEvent::Leave) hover(nullptr);
  if (event->type() == QEvent::ToolTip) {
    const auto* help = static_cast<QHelpEvent*>(event);
    QToolTip::showText(help->globalPos(), plainToolTip(describeSpan(m_timeline, m_chart.spanAt(help->pos()))),
                       viewport());
    return true;
  }
  if (event->type() != QEvent::NativeGesture) return QAbstractScrollArea::viewportEvent(event);
  const auto* pinch = static_cast<QNativeGestureEvent*>(event);
  if (pinch->gestureType() == Qt::ZoomNativeGesture) zoomBy(1 + pinch->value(), m_chart.timeAt(pinch->position().x()));
  return true;
}

void TimelineView::paintEvent(QPaintEvent* /*event*/) {
  QPainter painter(viewport());
  if (m_timeline.lanes().empty()) {
    painter.setPen(colorOf(Tone::Muted));
    painter.drawText(viewport()->rect(), Qt::AlignCenter | Qt::TextWordWrap,
                     m_timeline.plan() ? "There was nothing to run."
                                       : "Press Profile to see what each thread and queue does in a run.");
    return;
  }
  PainterSurface surface(painter, 1, {}, &m_cache);
  m_chart.paint(surface, currentTheme());
}

void TimelineView::resizeEvent(QResizeEvent* /*event*/) { fitScrollBars(); }

/// The wheel scrolls the lanes if they do not all fit, and otherwise zooms, as it always does with Ctrl.
void TimelineView::wheelEvent(QWheelEvent* event) {
  constexpr double turnToDouble = 300;
  const QPoint turn = event->angleDelta();
  if (event->modifiers() & Qt::ShiftModifier || std::abs(turn.x()) > std::abs(turn.y())) {
    panBy(-(turn.x() + turn.y()));
  } else if (event->modifiers() & Qt::ControlModifier || verticalScrollBar()->maximum() == 0) {
    zoomBy(std::exp2(turn.y() / turnToDouble), m_chart.timeAt(event->position().x()));
  } else {
    QAbstractScrollArea::wheelEvent(event);
  }
}

void TimelineView::mousePressEvent(QMouseEvent* event) {
  if (event->button() == Qt::LeftButton) m_pressed = event->position();
}

void TimelineView::mouseMoveEvent(QMouseEvent* event) {
  if (!m_pressed) {
    hover(m_chart.spanAt(event->position()).span);
    return;
  }
  const QPointF moved = event->position() - *m_pressed;
  if (!m_isDragging && moved.manhattanLength() < QApplication::startDragDistance()) return;
  m_isDragging = true;
  m_pressed = event->position();
  viewport()->setCursor(Qt::ClosedHandCursor);
  panBy(-moved.x());
  verticalScrollBar()->setValue(verticalScrollBar()->value() - qRound(moved.y()));
}

void TimelineView::mouseReleaseEvent(QMouseEvent* event) {
  viewport()->unsetCursor();
  if (!std::exchange(m_pressed, std::nullopt) || std::exchange(m_isDragging, false)) return;
  std::vector<int> clusters = event->modifiers() & Qt::ControlModifier ? m_chart.selected : std::vector<int>();
  const Timeline::Span* span = m_chart.spanAt(event->position()).span;
  if (span && span->cluster != none && std::erase(clusters, span->cluster) == 0)
    clusters.insert(std::ranges::upper_bound(clusters, span->cluster), span->cluster);
  setSelected(clusters, false);
  emit picked(clusters);
}

void TimelineView::mouseDoubleClickEvent(QMouseEvent* event) {
  if (const Timeline::Span* span = m_chart.spanAt(event->position()).span) {
    const double duration = span->end - span->start;
    showRange(span->start - duration, 3 * duration);
  } else {
    zoomToFit();
  }
}

void TimelineView::keyPressEvent(QKeyEvent* event) {
  const int direction = event->key() == Qt::Key_Left ? -1 : 1;
  switch (event->key()) {
    case Qt::Key_Left:
    case Qt::Key_Right:
      event->modifiers() & Qt::ShiftModifier ? panBy(direction * m_chart.plot().width() / 4) : step(direction);
      break;
    case Qt::Key_Plus:
    case Qt::Key_Equal: zoomIn(); break;
    case Qt::Key_Minus: zoomOut(); break;
    case Qt::Key_F: zoomToFit(); break;
    default: QAbstractScrollArea::keyPressEvent(event);
  }
}

}  // namespace fusescope::ui
