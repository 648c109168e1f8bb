#include "renderers/charts/tradeoff_chart.h"

#include <algorithm>
#include <array>
#include <ranges>

#include "model/units.h"
#include "renderers/printable.h"

namespace fusescope {
namespace {

/// Each point's size and its cost in time, on the side that the curve leaves free, or else on the other. It covers no
/// point, no other label and nothing that is `taken`.
void paintTradeoffLabels(Surface& surface, const Tradeoff& tradeoff, std::span<const Chart::Spot> spots,
                         const Plot& plot, std::vector<QRectF> taken, const QColor& ink, const Theme& theme) {
  constexpr double height = 26;
  for (const Chart::Spot& spot : spots) taken.emplace_back(spot.at - QPointF(6, 6), QSizeF(12, 12));
  for (const auto& [point, spot] : std::views::zip(tradeoff.points, spots)) {
    const TimeChange change = tradeoff.changeOf(point);
    const QString size = QString::fromStdString(formatBytes(static_cast<double>(point.bytes)));
    const QString cost = point.budget == 0 ? "no budget"
                         : change.isNoise  ? "within noise"
                                           : QString::number(change.after / change.before, 'f', 2) + "× the time";
    const double half = std::max(textWidth(size, TextStyle::Badge), textWidth(cost, TextStyle::Shape)) / 2;
    const double x = std::max(plot.area().left() + half, std::min(spot.at.x(), plot.area().right() - half));
    const double neighbours = spots[std::max(spot.record - 1, 0)].at.y() +
                              spots[std::min<std::size_t>(spot.record + 1, spots.size() - 1)].at.y();
    QRectF room(x - half - 3, plot.yOf(point.latency.upperQuartile) - 10 - height, (2 * half) + 6, height);
    QRectF other(QPointF(room.left(), plot.yOf(point.latency.lowerQuartile) + 10), room.size());
    if (neighbours < 2 * spot.at.y()) std::swap(room, other);
    const auto isFree = [&](const QRectF& place) {
      return place.bottom() < plot.area().bottom() &&
             std::ranges::none_of(taken, [&](const QRectF& each) { return each.intersects(place); });
    };
    if (!isFree(room)) room = other;
    if (!isFree(room)) continue;
    taken.push_back(room);
    surface.text({x, room.top() + 7}, size, TextStyle::Badge, ink, Qt::AlignHCenter);
    surface.text({x, room.top() + 19}, cost, TextStyle::Shape, theme.mutedText, Qt::AlignHCenter);
  }
}

}  // namespace

Chart tradeoffChart(const Tradeoff& tradeoff, QSizeF size, const Theme& theme, int current, bool isStale) {
  double slowest = 0;
  for (const Tradeoff::Point& point : tradeoff.points) slowest = std::max(slowest, point.latency.upperQuartile);
  // Both start at zero, so that half the memory and twice the time look like it.
  const Plot plot(size, Axis::linear(std::array{0.0, slowest * 1.25}, formatMilliseconds));
  const Axis bytes = Axis::ofBytes(0, std::max(1.0, static_cast<double>(tradeoff.points.front().bytes) * 1.1),
                                   plot.area().width() / 70);
  std::vector<Chart::Spot> spots;
  std::vector<QPointF> curve;
  for (const Tradeoff::Point& point : tradeoff.points) {
    curve.emplace_back(plot.xAt(bytes.placeOf(static_cast<double>(point.bytes))), plot.yOf(point.latency.median));
    spots.push_back({curve.back(), static_cast<int>(spots.size())});
  }

  const auto paint = [=](Surface& surface, double /*detail*/) {
    using enum Plot::Key::Shape;
    const QColor hue = isStale ? theme.faintText : theme.accent;
    const QColor soft = mixed(hue, theme.surface, 0.55);
    const std::array keys{Plot::Key{Dot, hue, "Median"}, Plot::Key{Bar, soft, "Middle half of the runs"}};
    const QString title = QString("Latency against the ") + (tradeoff.countsTotal ? "total memory" : "arena") +
                          (tradeoff.device.empty() ? QString() : " on " + printable(tradeoff.device, longestLine));
    plot.paintHeading(surface, title, keys, theme);
    plot.paintAxes(surface, bytes.ticks(), theme);
    surface.line(curve, {soft, 1.5});
    for (const auto& [point, at] : std::views::zip(tradeoff.points, curve)) {
      const QRectF quartiles(QPointF(at.x() - 2, plot.yOf(point.latency.upperQuartile)),
                             QPointF(at.x() + 2, plot.yOf(point.latency.lowerQuartile)));
      surface.box(quartiles, 2, soft, {});
      paintDot(surface, at, 5, hue, {theme.surface});
    }
    std::vector<QRectF> taken;
    if (current != none) {
      plot.paintRing(surface, curve.at(current), "Now", theme);
      taken.push_back(plot.pillBeside(curve.at(current), "Now"));
    }
    paintTradeoffLabels(surface, tradeoff, spots, plot, taken, isStale ? theme.mutedText : theme.text, theme);
  };
  return {{{QPointF(), size}, theme.surface, paint}, spots};
}

}  // namespace fusescope
