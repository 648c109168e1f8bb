#pragma once

#include <QString>
#include <span>
#include <string>
#include <vector>

#include "renderers/drawing.h"
#include "renderers/theme.h"

// What the charts with two axes share.

namespace fusescope {

/// A drawing, and the places in it that stand for something.
struct Chart {
  struct Spot {
    QPointF at;
    int record = none;  ///< its place among what was plotted
  };

  Drawing drawing;
  std::vector<Spot> spots;
  bool goesByColumns = false;  ///< only how far across a point is decides which spot it means

  /// The nearest; null if none is near.
  [[nodiscard]] const Spot* spotAt(QPointF point) const;
};

/// From a value to its place, between 0 and 1.
class Axis {
 public:
  struct Tick {
    double place = 0;
    QString label;
  };

  /// Round these values, with round numbers for ticks. `format` writes them.
  static Axis linear(std::span<const double> values, std::string (*format)(double), double unit = 1);
  /// From exactly `low` to `high`, with at most about `ticks` ticks, at whole numbers.
  static Axis ofCounts(double low, double high, double ticks);
  /// Likewise, at round amounts of memory, with as many digits as tell them apart.
  static Axis ofBytes(double low, double high, double ticks);
  /// Whole powers of ten. Zero, and what is not finite, each get a place of their own at an end.
  /// So does whatever is under `least`.
  static Axis logarithmic(std::span<const double> values, double least = 1e-10);
  /// For positive values, with only a little room at the ends.
  static Axis snugLogarithmic(std::span<const double> values);

  [[nodiscard]] double placeOf(double value) const;
  [[nodiscard]] double valueAt(double place) const;
  [[nodiscard]] const std::vector<Tick>& ticks() const { return m_ticks; }

 private:
  void addTicks(double step, const std::function<QString(double)>& label);

  bool m_isLogarithmic = false;
  double m_least = 0;
  double m_low = 0;
  double m_high = 1;
  std::vector<Tick> m_ticks;
};

/// The area inside the axes of a chart. Above it is a line for the title and the keys, and below it one for labels.
class Plot {
 public:
  struct Key {
    enum class Shape : std::uint8_t { Dot, Ring, Line, Dashes, Bar };

    Shape shape = Shape::Dot;
    QColor color;
    QString name;
  };

  Plot(QSizeF size, Axis upright);

  [[nodiscard]] const QRectF& area() const { return m_area; }
  [[nodiscard]] const Axis& upright() const { return m_upright; }
  [[nodiscard]] double xAt(double place) const { return m_area.left() + place * m_area.width(); }
  [[nodiscard]] double yOf(double value) const { return m_area.bottom() - m_upright.placeOf(value) * m_area.height(); }

  /// The grid, and the labels of both axes, as many as fit.
  void paintAxes(Surface& surface, std::span<const Axis::Tick> across, const Theme& theme) const;
  /// Keys that do not fit are left out, the last first.
  void paintHeading(Surface& surface, const QString& title, std::span<const Key> keys, const Theme& theme) const;
  void paintLevel(Surface& surface, double value, const QColor& color) const;
  /// Marks one point, and names it.
  void paintRing(Surface& surface, QPointF at, const QString& title, const Theme& theme) const;

 private:
  Axis m_upright;
  QRectF m_area;
};

/// A line in steps, for where nothing is known between two points.
std::vector<QPointF> stairsThrough(const std::vector<QPointF>& points);

/// Room for a few words, whose left end, centre or right end is `at`.
QRectF pillAt(QPointF at, const QString& text, Qt::AlignmentFlag alignment);
void paintPill(Surface& surface, const QRectF& pill, const QString& text, const QColor& fill, const QColor& ink,
               const Surface::Stroke& stroke = {});

void paintDot(Surface& surface, QPointF at, double radius, const QColor& fill, const Surface::Stroke& stroke = {});

}  // namespace fusescope
