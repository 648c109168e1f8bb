#include "renderers/charts/trial_chart.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "model/units.h"
#include "profiler/search/pareto.h"

namespace fusescope {
namespace {

Axis costAxisOf(const TrialPlot& trials) {
  std::vector<double> costs;
  for (const TrialPlot::Point& point : trials.points) {
    if (std::isfinite(point.cost)) costs.push_back(point.cost);
  }
  if (trials.cost == TrialPlot::Cost::Milliseconds) return Axis::linear(costs, formatMilliseconds);
  if (trials.cost == TrialPlot::Cost::Nodes) {
    costs.insert(costs.end(), {0, 5});  // so that the ticks are whole numbers
    return Axis::linear(costs, formatCount);
  }
  const double most = costs.empty() ? 1 : std::max(1.0, std::ranges::max(costs));
  return Axis::linear(costs, formatBytes, std::pow(1024, std::floor(std::log2(most) / 10)));
}

Axis errorAxisOf(const TrialPlot& trials) {
  std::vector<double> errors;
  for (const TrialPlot::Point& point : trials.points) {
    if (std::isfinite(point.cost)) errors.push_back(point.error);
  }
  if (!trials.budget || *trials.budget <= 0) return Axis::logarithmic(errors);
  errors.push_back(*trials.budget);
  return Axis::logarithmic(errors, *trials.budget / 100);  // the trials that matter are near the budget
}

}  // namespace

std::vector<int> TrialPlot::front() const {
  std::vector<std::pair<double, double>> figures;
  figures.reserve(points.size());
  for (const Point& point : points) figures.emplace_back(point.cost, point.error);
  return {std::from_range, paretoFront(figures)};
}

Chart trialChart(const TrialPlot& trials, QSizeF size, const Theme& theme) {
  const Axis costs = costAxisOf(trials);
  const Plot plot(size, errorAxisOf(trials));
  const auto positionOf = [&](int place) {
    return QPointF(plot.xAt(costs.placeOf(trials.points[place].cost)), plot.yOf(trials.points[place].error));
  };
  std::vector<Chart::Spot> spots;
  for (int place = 0; place < std::ssize(trials.points); ++place) {
    if (std::isfinite(trials.points[place].cost)) spots.push_back({positionOf(place), place});
  }
  std::vector<QPointF> front;
  for (const int place : trials.front()) front.push_back(positionOf(place));

  const auto paint = [=](Surface& surface, double /*detail*/) {
    using enum Plot::Key::Shape;
    const QColor frontColor = mixed(theme.accent, theme.surface, 0.45);
    std::vector<Plot::Key> keys{{Dot, theme.accent, "Within"}, {Ring, theme.faintText, "Over"}};
    if (trials.budget) {
      const QRectF allowed(QPointF(plot.area().left(), plot.yOf(*trials.budget)), plot.area().bottomRight());
      surface.box(allowed, 0, mixed(theme.surface, theme.good, 0.06), {});
      keys.push_back({Dashes, theme.good, "Budget"});
    }
    keys.push_back({Line, frontColor, "Pareto front"});
    const char* costTitle = std::array{"latency", "size", "nodes kept wide"}[static_cast<int>(trials.cost)];
    plot.paintHeading(surface, trials.errorTitle + " against " + costTitle, keys, theme);
    plot.paintAxes(surface, costs.ticks(), theme);
    if (trials.budget) plot.paintLevel(surface, *trials.budget, theme.good);
    surface.line(stairsThrough(front), {frontColor, 1.5});

    for (const auto& [at, place] : spots) {
      const TrialPlot::Point& point = trials.points[place];
      const QColor ring = std::isfinite(point.error) ? theme.faintText : theme.danger;
      point.meetsBudget ? paintDot(surface, at, 4.5, theme.accent, {theme.surface})
                        : paintDot(surface, at, 4, theme.surface, {ring, 1.5});
    }
    if (const auto chosen = std::ranges::find(spots, trials.chosen, &Chart::Spot::record); chosen != spots.end()) {
      plot.paintRing(surface, chosen->at, trials.chosenTitle, theme);
    }
  };
  return {{{QPointF(), size}, theme.surface, paint}, spots};
}

}  // namespace fusescope
