#include "ui/panels/timeline_view.h"

#include <QMouseEvent>
#include <QScrollBar>

#include "model/text.h"
#include "model/units.h"
#include "ui/style/appearance.h"
#include "ui/widgets/strings.h"

namespace fusescope::ui {
namespace {

/// The horizontal scroll bar's steps over the whole run.
constexpr double timelineSteps = 1e8;
constexpr auto noTimelineYet = "Press Profile to see what each thread and queue does in a run.";

}  // namespace

TimelineView::TimelineView() : ZoomableChart("Timeline") {
  setPlaceholder(noTimelineYet);
  setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOn);  // so that zooming does not move the lanes
  connect(horizontalScrollBar(), &QScrollBar::actionTriggered, this, [this] {
    showRange(horizontalScrollBar()->sliderPosition() / timelineSteps * m_timeline.milliseconds(), length());
  });
  connect(verticalScrollBar(), &QScrollBar::valueChanged, this, [this](int value) { m_chart.scrolled = value; });
}

void TimelineView::setTimeline(Timeline timeline) {
  const double before = m_timeline.milliseconds();
  m_timeline = std::move(timeline);
  m_chart.hovered = nullptr;
  setPlaceholder(m_timeline.plan() ? "There was nothing to run." : noTimelineYet);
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

QPointF TimelineView::middle() const {
  const Timeline::Span* span = nearestSelected();
  const double share = span ? (((span->start + span->end) / 2) - m_chart.from) / length() : -1;
  return {m_chart.plot().left() + ((share >= 0 && share <= 1 ? share : 0.5) * m_chart.plot().width()), 0};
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

void TimelineView::zoomBy(QSizeF factors, QPointF fixed) {
  if (isEmpty()) return;
  const double time = m_chart.timeAt(fixed.x());
  showRange(time - ((time - m_chart.from) / factors.width()), length() / factors.width());
}

void TimelineView::panBy(QPointF pixels) {
  showRange(m_chart.from + (pixels.x() / m_chart.plot().width() * length()), length());
  verticalScrollBar()->setValue(verticalScrollBar()->value() + qRound(pixels.y()));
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

void TimelineView::hover(std::optional<QPointF> point) {
  const Timeline::Span* span = point ? m_chart.spanAt(*point).span : nullptr;
  if (std::exchange(m_chart.hovered, span) != span) viewport()->update();
}

QString TimelineView::describe(QPointF point) const {
  const auto [span, lane] = m_chart.spanAt(point);
  if (!span) return {};
  const std::string detail = m_timeline.detailOf(*span);
  return shown(formatted("{}\n{}{} from {}, in {}{}", m_timeline.titleOf(*span), detail.empty() ? "" : detail + "\n",
                         formatMilliseconds(span->end - span->start), formatMilliseconds(span->start),
                         m_timeline.lanes()[lane].name,
                         m_timeline.device().empty() ? "" : "\nOn " + m_timeline.device()));
}

void TimelineView::paintChart(Surface& surface) const { m_chart.paint(surface, currentTheme()); }

void TimelineView::resizeEvent(QResizeEvent* /*event*/) { fitScrollBars(); }

void TimelineView::click(const QMouseEvent& event) {
  std::vector<int> clusters = event.modifiers() & Qt::ControlModifier ? m_chart.selected : std::vector<int>();
  const Timeline::Span* span = m_chart.spanAt(event.position()).span;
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

}  // namespace fusescope::ui
