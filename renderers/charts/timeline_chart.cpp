#include "renderers/charts/timeline_chart.h"

#include <QFontMetricsF>
#include <algorithm>
#include <cmath>

#include "model/paths.h"
#include "model/system/files.h"
#include "model/text.h"
#include "model/units.h"
#include "renderers/charts/axis.h"
#include "renderers/printable.h"

namespace fusescope {
namespace {

constexpr double timelineMargin = 14;

/// Those that reach into [from, to].
std::span<const Timeline::Span> spansBetween(const Timeline::Lane& lane, double from, double to) {
  const auto first = std::ranges::lower_bound(lane.spans, from, {}, &Timeline::Span::end);
  return {first, std::ranges::upper_bound(first, lane.spans.end(), to, {}, &Timeline::Span::start)};
}

/// With as many digits as tell it from the next, and the unit of the last in view.
QString tickLabel(double time, double step, double last) {
  const auto [scale, unit] = last < 1     ? std::pair(1e3, " µs")
                             : last < 2e3 ? std::pair(1.0, " ms")
                                          : std::pair(1e-3, " s");
  return time == 0 ? "0" : QString::number(time * scale, 'f', decimalsFor(step * scale)) + unit;
}

class TimelinePainter {
 public:
  TimelinePainter(const TimelineChart& chart, Surface& surface, const Theme& theme)
      : m_chart(chart), m_timeline(*chart.timeline), m_surface(surface), m_theme(theme), m_plot(chart.plot()) {}

  void paint() const {
    constexpr double leastTickGap = 90;
    const double step = roundStep((m_chart.to - m_chart.from) * leastTickGap / m_plot.width());
    std::vector<double> ticks;
    for (auto tick = static_cast<std::int64_t>(std::ceil(m_chart.from / step));
         static_cast<double>(tick) * step <= m_chart.to; ++tick)
      ticks.push_back(static_cast<double>(tick) * step);

    for (const double tick : ticks) m_surface.box({xOf(tick), m_plot.top(), 1, m_plot.height()}, 0, m_theme.hover, {});
    for (double top = m_plot.top() - m_chart.scrolled; const Timeline::Lane& lane : m_timeline.lanes()) {
      const QRectF row(m_plot.left(), top, m_plot.width(), m_chart.laneHeight());
      if (row.intersects(m_plot)) paintLane(lane, row);
      top = row.bottom();
    }
    paintRuler(ticks, step);
  }

 private:
  [[nodiscard]] double xOf(double time) const {
    return m_plot.left() + ((time - m_chart.from) / (m_chart.to - m_chart.from) * m_plot.width());
  }

  void paintRuler(std::span<const double> ticks, double step) const {
    const double width = m_chart.size.width();
    m_surface.box({0, 0, width, m_plot.top()}, 0, m_theme.surface, {});
    m_surface.box({0, m_plot.top() - 1, width, 1}, 0, m_theme.border, {});
    for (const double tick : ticks) {
      const QString label = tickLabel(tick, step, m_chart.to);
      m_surface.box({xOf(tick), m_plot.top() - 8, 1, 7}, 0, m_theme.outline, {});
      if (xOf(tick) + 5 + textWidth(label, TextStyle::Shape) > width) continue;
      m_surface.text({xOf(tick) + 5, m_plot.top() - 11}, label, TextStyle::Shape, m_theme.mutedText, Qt::AlignLeft);
    }
  }

  void paintLane(const Timeline::Lane& lane, const QRectF& row) const {
    m_surface.text({timelineMargin, row.center().y()}, QString::fromStdString(lane.name), TextStyle::Detail,
                   m_theme.mutedText, Qt::AlignLeft);
    const std::span<const Timeline::Span> spans = spansBetween(lane, m_chart.from, m_chart.to);
    for (const bool selected : {false, true}) {  // the selected on top, however thin they are
      double painted = -1;
      for (const Timeline::Span& span : spans) {
        const double start = std::round(std::max(xOf(span.start), row.left()));
        const double right = std::max(std::round(std::min(xOf(span.end), row.right())), start + (selected ? 2 : 1));
        if (right <= painted || isSelected(span) != selected) continue;
        const double left = std::max(start, std::exchange(painted, right));
        // A gap parts neighbours that are wide enough to spare one.
        paintSpan(span, {left, row.top() + 3, right - left - (right - left > 2 ? 1 : 0), row.height() - 5});
      }
    }
  }

  [[nodiscard]] bool isSelected(const Timeline::Span& span) const {
    return span.kind == TimeSpan::Kind::Cluster && std::ranges::binary_search(m_chart.selected, span.cluster);
  }

  [[nodiscard]] QColor hueOf(const Timeline::Span& span) const {
    if (m_chart.isStale || span.kind == TimeSpan::Kind::Host) return m_theme.faintText;
    if (span.kind != TimeSpan::Kind::Cluster) return m_theme.colorOf(Family::Other);
    const std::string_view summary = m_timeline.plan()->clusters[span.cluster].summary;
    Family family = Family::Data;  // the heaviest kind of work comes first
    for (const auto word : std::views::split(summary, ' ')) family = std::min(family, familyOf(std::string_view(word)));
    return m_theme.colorOf(family);
  }

  void paintSpan(const Timeline::Span& span, const QRectF& box) const {
    double strength = span.kind == TimeSpan::Kind::Host ? 0.16 : 0.3;
    if (box.width() < 4) strength = 0.55;  // or it would hardly show
    if (&span == m_chart.hovered) strength += 0.16;
    const QColor fill = isSelected(span) ? m_theme.accent : mixed(m_theme.surface, hueOf(span), strength);
    m_surface.box(box, box.width() < 8 ? 0 : 3, fill, {});

    constexpr double inset = 5;
    constexpr double leastRoom = 26;
    double room = box.width() - (2 * inset);
    if (room < leastRoom) return;
    const auto write = [&](const std::string& whole, const QColor& ink, Qt::TextElideMode mode) {
      QString text = printable(whole, longestName);
      if (textWidth(text, TextStyle::Shape) > room) text = m_metrics.elidedText(text, mode, room);
      m_surface.text({box.right() - inset - room, box.center().y()}, text, TextStyle::Shape, ink, Qt::AlignLeft);
      room -= textWidth(text, TextStyle::Shape) + 7;
    };
    const QColor ink = isSelected(span) ? m_theme.onAccent : m_chart.isStale ? m_theme.mutedText : m_theme.text;
    const std::string title = m_timeline.titleOf(span);
    if (title.contains(" + ") && textWidth(printable(title, longestName), TextStyle::Shape) > room) {
      write(title.substr(0, title.find(" + ")) + "…", ink, Qt::ElideRight);
      return;
    }
    write(title, ink, Qt::ElideRight);
    if (room >= 2 * leastRoom) write(m_timeline.detailOf(span), mixed(ink, fill, 0.3), Qt::ElideLeft);
  }

  const TimelineChart& m_chart;
  const Timeline& m_timeline;
  Surface& m_surface;
  const Theme& m_theme;
  QRectF m_plot;
  QFontMetricsF m_metrics{fontOf(TextStyle::Shape)};
};

Drawing drawingOf(const Timeline& timeline) {
  requireFonts();
  constexpr double width = 1400;
  constexpr double captionHeight = 34;
  const double height =
      TimelineChart::rulerHeight + (TimelineChart::mostLaneHeight * static_cast<double>(timeline.lanes().size())) + 8;
  const auto paint = [&timeline, height](Surface& surface, double /*detail*/) {
    const Theme& theme = Theme::light();
    const std::string caption =
        formatted("One instrumented run of {} on {}", formatMilliseconds(timeline.milliseconds()),
                  timeline.device().empty() ? "the CPU" : timeline.device());
    surface.text({timelineMargin, -captionHeight / 2}, printable(caption, 200), TextStyle::Title, theme.text,
                 Qt::AlignLeft);
    TimelineChart{.timeline = &timeline, .size = {width, height}, .to = timeline.milliseconds()}.paint(surface, theme);
  };
  return {{0, -captionHeight, width, height + captionHeight}, Theme::light().surface, paint};
}

}  // namespace

QRectF TimelineChart::plot() const {
  double names = 0;
  for (const Timeline::Lane& lane : timeline->lanes())
    names = std::max(names, textWidth(QString::fromStdString(lane.name), TextStyle::Detail));
  const double left = std::round(names) + (2 * timelineMargin);
  return {left, rulerHeight, std::max(size.width() - left - timelineMargin, 1.0), size.height() - rulerHeight};
}

double TimelineChart::laneHeight() const {
  const auto lanes = static_cast<double>(std::max<std::size_t>(timeline->lanes().size(), 1));
  return std::clamp(std::floor((size.height() - rulerHeight) / lanes), leastLaneHeight, mostLaneHeight);
}

double TimelineChart::timeAt(double x) const {
  const QRectF area = plot();
  return from + ((x - area.left()) / area.width() * (to - from));
}

TimelineChart::Hit TimelineChart::spanAt(QPointF point) const {
  constexpr double reach = 3;
  const auto lane = static_cast<int>((point.y() - rulerHeight + scrolled) / laneHeight());
  if (!plot().adjusted(-reach, 0, reach, 0).contains(point) || lane >= std::ssize(timeline->lanes())) return {};
  const std::span<const Timeline::Span> near =
      spansBetween(timeline->lanes()[lane], timeAt(point.x() - reach), timeAt(point.x() + reach));
  if (near.empty()) return {};
  const double time = timeAt(point.x());
  const auto distance = [time](const Timeline::Span& span) {
    return std::max({span.start - time, time - span.end, 0.0});
  };
  return {&*std::ranges::min_element(near, {}, distance), lane};
}

void TimelineChart::paint(Surface& surface, const Theme& theme) const {
  if (to > from) TimelinePainter(*this, surface, theme).paint();
}

void requireTimelineFormat(const std::filesystem::path& file) {
  if (!std::ranges::contains(std::array{".json", ".svg", ".png", ".pdf"}, extensionOf(file)))
    throw badInput("'{}': a trace's name must end in .json, or in .svg, .png or .pdf for a picture", file.string());
}

void exportTimeline(const Timeline& timeline, const std::filesystem::path& file) {
  requireTimelineFormat(file);
  if (extensionOf(file) == ".json") {
    writeFile(file, toChromeTrace(timeline));
  } else {
    exportDrawing(drawingOf(timeline), file);
  }
}

}  // namespace fusescope
