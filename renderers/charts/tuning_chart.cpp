#include "renderers/charts/tuning_chart.h"

#include <algorithm>
#include <array>

#include "model/text.h"
#include "model/units.h"

namespace fusescope {
namespace {

/// Such a measurement would flatten the curve, so it is left out.
bool isDisturbed(const KnobReport::Point& point, const KnobReport& search) {
  return point.measured > 1.5 * search.curve.front().estimate;
}

Axis latencyAxisOf(const KnobReport& search) {
  std::vector<double> times{search.curve.front().estimate * 0.95};
  for (const KnobReport::Point& point : search.curve) {
    times.push_back(point.estimate);
    if (!isDisturbed(point, search)) times.push_back(point.measured);
  }
  if (search.race && !search.kept.empty()) times.push_back(search.race->with.median);
  return Axis::linear(times, formatMilliseconds);
}

}  // namespace

Chart tuningChart(const KnobReport& search, QSizeF size, const Theme& theme) {
  if (search.curve.empty()) return {{{QPointF(), size}, theme.surface, [](Surface&, double) {}}};
  const bool isRunning = search.ending == KnobReport::Ending::Searching;
  const Axis seconds = Axis::linear(std::array{0.0, std::max(search.seconds, isRunning ? search.timeLimit : 0)},
                                    [](double value) { return formatted("{:g} s", value); });
  const Plot plot(size, latencyAxisOf(search));
  const auto positionOf = [&](double time, double milliseconds) {
    return QPointF(plot.xAt(seconds.placeOf(time)), plot.yOf(milliseconds));
  };
  std::vector<Chart::Spot> spots;
  std::vector<QPointF> best;
  std::vector<QPointF> measured;
  for (const KnobReport::Point& point : search.curve) {
    spots.push_back({best.emplace_back(positionOf(point.seconds, point.estimate)), static_cast<int>(spots.size())});
    if (!isDisturbed(point, search)) measured.push_back(positionOf(point.seconds, point.measured));
  }
  best.push_back(positionOf(search.seconds, search.curve.back().estimate));
  std::optional<QPointF> confirmed;
  if (search.race && !search.kept.empty()) confirmed = positionOf(search.seconds, search.race->with.median);

  const auto paint = [=, first = search.curve.front().estimate](Surface& surface, double /*detail*/) {
    using enum Plot::Key::Shape;
    std::vector<Plot::Key> keys{{Line, theme.accent, "Estimated"}, {Ring, theme.faintText, "Measured"}};
    if (confirmed) keys.push_back({Dot, theme.good, "Confirmed"});
    keys.push_back({Dashes, theme.faintText, "Start"});
    plot.paintHeading(surface, "Best latency so far", keys, theme);
    plot.paintAxes(surface, seconds.ticks(), theme);
    plot.paintLevel(surface, first, theme.faintText);
    for (const QPointF& at : measured) paintDot(surface, at, 2.5, theme.surface, {theme.faintText, 1});
    surface.line(stairsThrough(best), {theme.accent, 2});
    if (isRunning) paintDot(surface, best.back(), 4, theme.accent, {theme.surface});
    if (confirmed) paintDot(surface, *confirmed, 5, theme.good, {theme.surface});
  };
  return {{{QPointF(), size}, theme.surface, paint}, spots, true};
}

}  // namespace fusescope
