#pragma once

#include <QString>
#include <span>
#include <vector>

#include "renderers/charts/axis.h"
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
  /// Where that puts the name.
  [[nodiscard]] QRectF pillBeside(QPointF at, const QString& title) const;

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
