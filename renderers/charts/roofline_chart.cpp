#include "renderers/charts/roofline_chart.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <ranges>

#include "model/units.h"

namespace fusescope {
namespace {

/// Two logarithmic axes that hold every point, and the corners of the roofs.
class RooflinePlot : public Plot {
 public:
  RooflinePlot(const Roofline& roofline, QSizeF size)
      : Plot(size, ratesOf(roofline)), m_intensities(intensitiesOf(roofline)) {}

  [[nodiscard]] const Axis& intensities() const { return m_intensities; }
  [[nodiscard]] QPointF at(double intensity, double gigaflops) const {
    return {xAt(m_intensities.placeOf(intensity)), yOf(gigaflops)};
  }

  /// From where the slope enters the area, over the ridge, to the right edge.
  [[nodiscard]] std::array<QPointF, 3> roofOf(double peak, double bandwidth) const {
    const double least = std::max(m_intensities.valueAt(0), upright().valueAt(0) / bandwidth);
    return {at(least, least * bandwidth), at(peak / bandwidth, peak), QPointF(area().right(), yOf(peak))};
  }

 private:
  static Axis ratesOf(const Roofline& roofline) {
    std::vector<double> rates(std::from_range, roofline.roof.peaks | std::views::values);
    rates.push_back(roofline.roof.peaks.at("fp32") / 10);
    rates.append_range(roofline.points | std::views::transform(&Roofline::Point::gigaflops));
    return Axis::snugLogarithmic(rates);
  }

  static Axis intensitiesOf(const Roofline& roofline) {
    const Roof& roof = roofline.roof;
    const double highest = std::ranges::max(roof.peaks | std::views::values);
    std::vector<double> values{roof.peaks.at("fp32") / roof.levels.front().gigabytesPerSecond / 4,
                               2 * highest / roof.levels.back().gigabytesPerSecond};
    values.append_range(roofline.points | std::views::transform(&Roofline::Point::intensity));
    return Axis::snugLogarithmic(values);
  }

  Axis m_intensities;
};

void paintRoofs(Surface& surface, const RooflinePlot& plot, const Roof& roof, const Theme& theme) {
  const double highest = std::ranges::max(roof.peaks | std::views::values);
  surface.line(plot.roofOf(highest, roof.levels.front().gigabytesPerSecond), {theme.faintText, 1, true});
  for (double labelled = 0; const auto& [precision, peak] : roof.peaks) {
    if (precision != "fp32" && peak < 1.2 * roof.peaks.at("fp32")) continue;  // it is emulated
    const auto corners = plot.roofOf(peak, roof.levels.back().gigabytesPerSecond);
    surface.line(corners, {theme.mutedText, 1.5});
    if (std::abs(corners[2].y() - std::exchange(labelled, corners[2].y())) < 12) continue;
    surface.text(corners[2] - QPointF(2, 9),
                 QString::fromStdString(formatted("{} peak {}", precision, formatNumber(peak))), TextStyle::Shape,
                 theme.mutedText, Qt::AlignRight);
  }
}

}  // namespace

Chart rooflineChart(const Roofline& roofline, QSizeF size, const Theme& theme, std::span<const int> selected,
                    bool isStale) {
  const RooflinePlot plot(roofline, size);
  std::vector<Roofline::Point> points = roofline.points;
  std::ranges::stable_sort(points, std::greater(), &Roofline::Point::milliseconds);  // small dots go on top
  std::vector<Chart::Spot> spots;
  spots.reserve(points.size());
  for (const Roofline::Point& point : points)
    spots.push_back({plot.at(point.intensity(), point.gigaflops()), point.cluster});

  const auto paint = [=, roof = roofline.roof, ringed = std::vector(std::from_range, selected)](Surface& surface,
                                                                                                double) {
    using enum Plot::Key::Shape;
    const auto colorOf = [&](bool isMemoryBound) {
      return isStale ? theme.faintText : theme.heat(isMemoryBound ? 0.05 : 0.95, HeatScale::Change);
    };
    const auto slopeName = [](const char* name, const Roof::Level& level) {
      return QString::fromStdString(formatted("{} {} GB/s", name, formatNumber(level.gigabytesPerSecond)));
    };
    const auto keys = std::to_array<Plot::Key>({{Dot, colorOf(false), "Compute-bound"},
                                                {Dot, colorOf(true), "Memory-bound"},
                                                {Line, theme.mutedText, slopeName("Memory", roof.levels.back())},
                                                {Dashes, theme.faintText, slopeName("Cache", roof.levels.front())}});
    plot.paintHeading(surface, "GFLOP/s against FLOP per byte", keys, theme);
    plot.paintAxes(surface, plot.intensities().ticks(), theme);
    paintRoofs(surface, plot, roof, theme);
    const auto radiusOf = [&](const Roofline::Point& point) {
      return std::max(2.5, 9 * std::sqrt(point.milliseconds / points.front().milliseconds));
    };
    for (const auto& [point, spot] : std::views::zip(points, spots))
      paintDot(surface, spot.at, radiusOf(point), colorOf(point.isMemoryBound()), {theme.surface});
    for (const auto& [point, spot] : std::views::zip(points, spots)) {
      if (!std::ranges::contains(ringed, point.cluster)) continue;
      const QPointF top = plot.at(point.intensity(), point.gigaflops() / point.share());
      surface.line(std::array{spot.at, top}, {theme.text, 1});
      surface.line(std::array{top - QPointF(4, 0), top + QPointF(4, 0)}, {theme.text, 1.5});
      paintDot(surface, spot.at, radiusOf(point) + 1, colorOf(point.isMemoryBound()), {theme.text, 1.5});
    }
  };
  return {{{QPointF(), size}, theme.surface, paint}, spots};
}

std::string describePlace(const Roofline::Point& point) {
  return formatted("{} of its roof, {}-bound", formatPercent(point.share()), point.bound());
}

std::string describeRoof(const Roof& roof) {
  const std::string peaks = joined(roof.peaks, ", ", [](const auto& peak) {
    return formatted("{} GFLOP/s in {}", formatNumber(peak.second), peak.first);
  });
  return formatted("{}, {} GB/s from the cache and {} GB/s from memory", peaks,
                   formatNumber(roof.levels.front().gigabytesPerSecond),
                   formatNumber(roof.levels.back().gigabytesPerSecond));
}

}  // namespace fusescope
