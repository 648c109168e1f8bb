#include "renderers/charts/sweep_chart.h"

#include <QFontMetricsF>
#include <algorithm>

#include "model/units.h"
#include "optimizer/onnxruntime/traced_plan.h"
#include "renderers/printable.h"

namespace fusescope {
namespace {

constexpr double sweepMargin = 16;
constexpr double sweepHeaderHeight = 30;
constexpr double sweepRowHeight = 28;
constexpr double sweepBarHeight = 16;

}  // namespace

SweepChart::SweepChart(std::span<const SweepPoint> points) {
  for (const SweepPoint& point : points) {
    const Timing& latency = point.profile.latency;
    const auto bytes = static_cast<double>(point.activationBytes());
    m_labels << printable(point.label(), longestName);
    m_time.bars.push_back({latency.median, latency.lowerQuartile, latency.upperQuartile,
                           QString::fromStdString(formatMilliseconds(latency.median))});
    const bool isOurs = !ort::runsWhole(*point.profile.plan);
    if (const std::string device = point.profile.device(); !device.empty())
      m_time.title = QString::fromStdString("Latency on " + device);
    m_memory.bars.push_back({bytes, bytes, bytes, QString::fromStdString(isOurs ? formatBytes(bytes) : "not known")});
  }
}

double SweepChart::height() const {
  return 2 * sweepMargin + sweepHeaderHeight + sweepRowHeight * static_cast<double>(m_labels.size());
}

QString SweepChart::text() const {
  QStringList lines;
  for (qsizetype row = 0; row < m_labels.size(); ++row) {
    lines << m_labels[row] + ": " + m_time.bars[row].text + ", " + m_memory.bars[row].text;
  }
  return lines.join('\n');
}

void SweepChart::paintPanel(Surface& surface, const Panel& panel, const QRectF& area, const Theme& theme,
                            bool isStale) {
  constexpr double roomForText = 62;
  const QColor ink = isStale ? theme.faintText : theme.text;
  surface.text({area.left(), area.top() + 10}, panel.title, TextStyle::Title, ink, Qt::AlignLeft);
  double most = 0;
  for (const Bar& bar : panel.bars) most = std::max(most, bar.upper);
  const auto xOf = [&](double value) {
    return area.left() + (most > 0 ? value / most * (area.width() - roomForText) : 0);
  };

  const double top = area.top() + sweepHeaderHeight;
  for (double middle = top + sweepRowHeight / 2; const Bar& bar : panel.bars) {
    const QRectF box(area.left(), middle - sweepBarHeight / 2, std::max(2.0, xOf(bar.value) - area.left()),
                     sweepBarHeight);
    surface.box(box, std::min(3.0, box.width() / 2),
                theme.heat(isStale ? 0.3 : 0.62, isStale ? HeatScale::Grey : panel.scale), {});
    if (const double left = xOf(bar.lower), right = xOf(bar.upper); right - left >= 3) {
      surface.box({left, middle - 0.5, right - left, 1}, 0, ink, {});
      for (const double x : {left, right - 1}) surface.box({x, middle - 3.5, 1, 7}, 0, ink, {});
    }
    surface.text({std::max(box.right(), xOf(bar.upper)) + 7, middle}, bar.text, TextStyle::Detail, ink, Qt::AlignLeft);
    middle += sweepRowHeight;
  }
  surface.box({area.left() - 1, top, 1, area.bottom() - top}, 0, theme.outline, {});
}

Drawing SweepChart::drawing(double width, const Theme& theme, bool isStale) const {
  requireFonts();
  const auto paint = [chart = *this, width, theme, isStale](Surface& surface, double /*detail*/) {
    double labelWidth = 0;
    for (const QString& label : chart.m_labels) labelWidth = std::max(labelWidth, textWidth(label, TextStyle::Detail));
    labelWidth = std::min(labelWidth + 2, width * 0.42);
    const QFontMetricsF metrics(fontOf(TextStyle::Detail));
    for (double middle = sweepMargin + sweepHeaderHeight + sweepRowHeight / 2; const QString& label : chart.m_labels) {
      const bool fits = textWidth(label, TextStyle::Detail) <= labelWidth;
      surface.text({sweepMargin + labelWidth, middle},
                   fits ? label : metrics.elidedText(label, Qt::ElideMiddle, labelWidth), TextStyle::Detail,
                   isStale ? theme.faintText : theme.mutedText, Qt::AlignRight);
      middle += sweepRowHeight;
    }
    const double left = sweepMargin + labelWidth + 12;
    const QRectF first(left, sweepMargin, (width - left - 2 * sweepMargin) / 2, chart.height() - 2 * sweepMargin);
    paintPanel(surface, chart.m_time, first, theme, isStale);
    paintPanel(surface, chart.m_memory, first.translated(first.width() + sweepMargin, 0), theme, isStale);
  };
  return {{0, 0, width, height()}, theme.surface, paint};
}

}  // namespace fusescope
