#pragma once

#include <QColor>
#include <QRectF>
#include <QString>
#include <span>

#include "renderers/layout/metrics.h"

namespace fusescope {

/// The few shapes that a picture is made of, in the scene's coordinates. An invalid colour paints nothing.
class Surface {
 public:
  struct Stroke {
    QColor color;
    double width = 1;
    bool isDashed = false;
  };

  Surface() = default;
  virtual ~Surface() = default;
  Surface(const Surface&) = delete;
  Surface& operator=(const Surface&) = delete;

  virtual void box(const QRectF& rect, double radius, const QColor& fill, const Stroke& stroke) = 0;
  /// A box of which `covered` will be painted over, so that need not be filled.
  virtual void ground(const QRectF& rect, double radius, const QColor& fill, const Stroke& stroke,
                      const QRectF& /*covered*/) {
    box(rect, radius, fill, stroke);
  }
  /// Straight down from `from` to `bend`, and then in an S to `to`.
  virtual void wire(QPointF from, double bend, QPointF to, const Stroke& stroke) = 0;
  /// Straight from each point to the next.
  virtual void line(std::span<const QPointF> points, const Stroke& stroke) = 0;
  virtual void triangle(std::span<const QPointF, 3> corners, const QColor& fill) = 0;
  /// `at` is on the line's middle, at its left end, centre or right end.
  virtual void text(QPointF at, const QString& text, TextStyle style, const QColor& color,
                    Qt::AlignmentFlag alignment) = 0;

 protected:
  static double baselineBelowMiddle(TextStyle style) { return fontOf(style).pixelSize() * 0.35; }
};

}  // namespace fusescope
