#include "renderers/charts/histogram.h"

#include <QPainter>
#include <algorithm>

#include "model/units.h"
#include "renderers/paint/painter_surface.h"

namespace fusescope {
namespace {

constexpr double axisHeight = 18;

}  // namespace

void paintHistogram(QPainter& painter, const QRectF& area, const WeightStatistics& statistics, const Theme& theme) {
  if (statistics.histogram.empty()) return;
  painter.save();
  PainterSurface surface(painter);
  const QRectF plot = area.adjusted(0, 0, 0, -axisHeight);
  const auto tallest = static_cast<double>(std::ranges::max(statistics.histogram));
  const double step = plot.width() / static_cast<double>(statistics.histogram.size());
  double x = plot.left();
  for (const std::int64_t count : statistics.histogram) {
    // A lone outlier matters, so a bin that is not empty is never invisible.
    const double height = count > 0 ? std::max(1.5, plot.height() * static_cast<double>(count) / tallest) : 0;
    surface.box({x, plot.bottom() - height, std::max(1.0, step - 1), height}, 0,
                mixed(theme.accent, theme.surface, 0.25), {});
    x += step;
  }
  surface.box({plot.left(), plot.bottom(), plot.width(), 1}, 0, theme.outline, {});

  const double middle = plot.bottom() + axisHeight / 2 + 2;
  const QString least = QString::fromStdString(formatNumber(statistics.min));
  const QString greatest = QString::fromStdString(formatNumber(statistics.max));
  surface.text({plot.left(), middle}, least, TextStyle::Shape, theme.mutedText, Qt::AlignLeft);
  surface.text({plot.right(), middle}, greatest, TextStyle::Shape, theme.mutedText, Qt::AlignRight);
  if (statistics.min < 0 && statistics.max > 0) {
    const double zero = plot.left() - plot.width() * statistics.min / (statistics.max - statistics.min);
    surface.box({zero - 0.5, plot.bottom(), 1, 4}, 0, theme.mutedText, {});
    const bool hasRoom = zero > plot.left() + textWidth(least, TextStyle::Shape) + 10 &&
                         zero < plot.right() - textWidth(greatest, TextStyle::Shape) - 10;
    if (hasRoom) surface.text({zero, middle}, "0", TextStyle::Shape, theme.mutedText, Qt::AlignHCenter);
  }
  painter.restore();
}

QString describeHistogramAt(QPointF point, const QRectF& area, const WeightStatistics& statistics) {
  if (statistics.histogram.empty() || !area.contains(point)) return {};
  const auto bins = static_cast<double>(statistics.histogram.size());
  const double bin = std::min(std::floor((point.x() - area.left()) / area.width() * bins), bins - 1);
  const auto edge = [&](double place) { return formatNumber(std::lerp(statistics.min, statistics.max, place / bins)); };
  return QString::fromStdString(edge(bin) + " to " + edge(bin + 1) + ": " +
                                counted(statistics.histogram[static_cast<std::size_t>(bin)], "value"));
}

}  // namespace fusescope
