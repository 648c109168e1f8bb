#include "renderers/charts/accuracy_charts.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "model/units.h"

namespace fusescope {
namespace {

Axis errorAxisOf(const AccuracyReport& report) {
  std::vector<double> errors;
  for (const TensorAccuracy& tensor : report.tensors) {
    errors.push_back(tensor.accumulated.relative);
    if (tensor.added && tensor.added->relative != 0) errors.push_back(tensor.added->relative);
  }
  return Axis::logarithmic(errors);
}

/// The tensors are numbered from 1.
std::vector<Axis::Tick> ordinalTicks(int count) {
  int step = 1;
  for (int turn = 0; count / step > 10; ++turn) step = turn % 3 == 1 ? step * 5 / 2 : step * 2;
  std::vector<Axis::Tick> ticks;
  for (int number = step; number <= count; number += step)
    ticks.push_back({(number - 0.5) / count, QString::number(number)});
  return ticks;
}

/// The topmost in each column of pixels, so that a long graph draws as quickly as a short one and hides no peak.
std::vector<QPointF> peaksOf(const std::vector<QPointF>& points) {
  std::vector<QPointF> peaks;
  for (const QPointF& point : points) {
    if (peaks.empty() || std::floor(peaks.back().x()) != std::floor(point.x())) peaks.push_back(point);
    peaks.back().setY(std::min(peaks.back().y(), point.y()));
  }
  return peaks;
}

}  // namespace

Chart errorChart(const AccuracyReport& report, int chosen, QSizeF size, const Theme& theme, bool isStale) {
  const Plot plot(size, errorAxisOf(report));
  const auto count = static_cast<int>(report.tensors.size());
  std::vector<Chart::Spot> spots;
  std::vector<QPointF> accumulated;
  std::vector<QPointF> added;
  int overflow = none;
  for (int place = 0; place < count; ++place) {
    const TensorAccuracy& tensor = report.tensors[place];
    const double x = plot.xAt((place + 0.5) / count);
    spots.push_back({accumulated.emplace_back(x, plot.yOf(tensor.accumulated.relative)), place});
    if (tensor.added && tensor.added->relative != 0) added.emplace_back(x, plot.yOf(tensor.added->relative));
    if (report.firstOverflow && report.firstOverflow->tensor == tensor.name) overflow = place;
  }

  const auto paint = [=](Surface& surface, double /*detail*/) {
    using enum Plot::Key::Shape;
    const QRectF& area = plot.area();
    const QColor lineColor = isStale ? theme.faintText : theme.accent;
    const QColor barColor = isStale ? theme.border : mixed(theme.colorOf(Precision::Int8), theme.surface, 0.4);
    const QColor alarm = isStale ? theme.faintText : theme.danger;
    std::vector<Plot::Key> keys{{Line, lineColor, "Accumulated"}};
    if (!added.empty()) keys.push_back({Bar, barColor, "Added by the node"});
    if (overflow != none) keys.push_back({Dashes, alarm, "First overflow"});
    plot.paintHeading(surface, "Relative error, tensor by tensor", keys, theme);
    plot.paintAxes(surface, ordinalTicks(count), theme);

    const double infinity = plot.yOf(INFINITY);
    const double width = std::clamp(std::floor(area.width() / std::max(count, 1) * 0.6), 1.0, 12.0);
    for (const QPointF& top : peaksOf(added))
      surface.box({top.x() - width / 2, top.y(), width, area.bottom() - top.y()}, 0,
                  top.y() <= infinity ? mixed(alarm, theme.surface, 0.5) : barColor, {});
    const auto paintUpright = [&](int place, const Surface::Stroke& stroke) {
      const double x = std::floor(accumulated[place].x()) + 0.5;
      surface.line(std::array{QPointF(x, area.top()), QPointF(x, area.bottom())}, stroke);
    };
    if (overflow != none) paintUpright(overflow, {alarm, 1, true});
    surface.line(peaksOf(accumulated), {lineColor, 1.5});
    if (count <= 40) {
      for (const QPointF& point : accumulated) paintDot(surface, point, 2.5, lineColor);
    }
    if (chosen == none) return;
    if (chosen != overflow) paintUpright(chosen, {theme.faintText});
    paintDot(surface, accumulated[chosen], 5, lineColor, {theme.surface, 1.5});
  };
  return {{{QPointF(), size}, theme.surface, paint}, spots, true};
}

Chart histogramsChart(const Histograms& histograms, QSizeF size, const Theme& theme, bool isStale) {
  const Plot plot(size, Axis());
  const auto bins = static_cast<int>(std::min(histograms.reference.size(), histograms.tested.size()));
  std::int64_t tallest = 1;
  std::vector<Chart::Spot> spots;
  for (int bin = 0; bin < bins; ++bin) {
    tallest = std::max({tallest, histograms.reference[bin], histograms.tested[bin]});
    spots.push_back({{plot.xAt((bin + 0.5) / bins), plot.area().bottom()}, bin});
  }

  const auto paint = [=](Surface& surface, double /*detail*/) {
    using enum Plot::Key::Shape;
    // Counts are on a logarithmic scale, as the few values in the tails are those that clip or overflow.
    const auto yOf = [&](std::int64_t count) { return plot.yOf(std::log1p(count) / std::log1p(tallest)); };
    const QColor barColor = isStale ? theme.border : theme.outline;
    const QColor lineColor = isStale ? theme.faintText : theme.accent;
    plot.paintHeading(surface, "Log count",
                      std::to_array<Plot::Key>({{Bar, barColor, "Reference"}, {Line, lineColor, "Tested"}}), theme);
    std::vector<QPointF> stairs;
    for (int bin = 0; bin < bins; ++bin) {
      const double left = plot.xAt(static_cast<double>(bin) / bins);
      const double right = plot.xAt((bin + 1.0) / bins);
      surface.box({QPointF(left, yOf(histograms.reference[bin])), QPointF(right, plot.area().bottom())}, 0, barColor,
                  {});
      stairs.insert(stairs.end(), {{left, yOf(histograms.tested[bin])}, {right, yOf(histograms.tested[bin])}});
    }
    std::vector<Axis::Tick> ticks{{0, QString::fromStdString(formatNumber(histograms.least))}};
    const double zero = histograms.least / (histograms.least - histograms.most);
    if (zero > 0 && zero < 0.75) ticks.push_back({zero, "0"});
    ticks.push_back({1, QString::fromStdString(formatNumber(histograms.most))});
    plot.paintAxes(surface, ticks, theme);
    surface.line(stairs, {lineColor, 1.25});
  };
  return {{{QPointF(), size}, theme.surface, paint}, spots, true};
}

}  // namespace fusescope
