#pragma once

#include <QImage>
#include <QRawFont>
#include <map>
#include <tuple>

#include "renderers/paint/surface.h"

class QPainter;

namespace fusescope {

/// Glyphs and corners that are worth keeping from frame to frame. It belongs to one thread.
class PaintCache {
 public:
  const QRawFont& font(TextStyle style, double zoom);
  /// A disc with an edge, whose quarters are the corners of a box. Sizes are in device pixels.
  const QImage& corners(int radius, int width, const QColor& inside, const QColor& edge);

 private:
  std::map<std::pair<TextStyle, int>, QRawFont> m_fonts;
  std::map<std::tuple<int, int, QRgb, QRgb>, QImage> m_corners;
};

/// Paints with a QPainter, on which a point p of the scene is at `p * zoom + offset`.
/// On pixels, edges are snapped to them and text comes from cached glyphs.
class PainterSurface final : public Surface {
 public:
  explicit PainterSurface(QPainter& painter, double zoom = 1, QPointF offset = {}, PaintCache* cache = nullptr);

  void box(const QRectF& rect, double radius, const QColor& fill, const Stroke& stroke) override;
  void ground(const QRectF& rect, double radius, const QColor& fill, const Stroke& stroke,
              const QRectF& covered) override;
  void wire(QPointF from, double bend, QPointF to, const Stroke& stroke) override;
  void line(std::span<const QPointF> points, const Stroke& stroke) override;
  void triangle(std::span<const QPointF, 3> corners, const QColor& fill) override;
  void text(QPointF at, const QString& text, TextStyle style, const QColor& color,
            Qt::AlignmentFlag alignment) override;

 private:
  [[nodiscard]] QPointF mapped(QPointF point) const { return point * m_zoom + m_offset; }
  /// To the nearest edge of a pixel.
  [[nodiscard]] double snapped(double length) const;
  [[nodiscard]] double thickness(const Stroke& stroke) const;
  /// Where the middle of an upright line must be to cover whole pixels.
  [[nodiscard]] double lineMiddle(double x, double width) const { return snapped(x - width / 2) + width / 2; }
  void fill(const QRectF& rect, const QColor& color);
  void fillAround(const QRectF& rect, const QRectF& hole, const QColor& color);
  void roundBox(const QRectF& rect, double radius, const QColor& inside, const QColor& edge, double width,
                const QRectF& hole);
  [[nodiscard]] QRectF snapped(const QRectF& rect) const;
  bool drawGlyphs(QPointF baseline, const QString& text, TextStyle style);

  QPainter& m_painter;
  PaintCache m_ownCache;
  PaintCache& m_cache;
  double m_zoom;
  QPointF m_offset;
  double m_density;  ///< device pixels for each of the painter's; 0 on a device without pixels
  QRectF m_limits;   ///< a little more than the device
};

}  // namespace fusescope
