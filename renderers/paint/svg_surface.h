#pragma once

#include <string>

#include "renderers/paint/surface.h"

namespace fusescope {

/// Writes SVG in which text stays text. Qt's own generator restates the whole pen, brush and font around each shape,
/// which comes to hundreds of megabytes for a large graph.
class SvgSurface final : public Surface {
 public:
  SvgSurface(const QRectF& area, const QColor& background);

  void box(const QRectF& rect, double radius, const QColor& fill, const Stroke& stroke) override;
  void wire(QPointF from, double bend, QPointF to, const Stroke& stroke) override;
  void line(std::span<const QPointF> points, const Stroke& stroke) override;
  void triangle(std::span<const QPointF, 3> corners, const QColor& fill) override;
  void text(QPointF at, const QString& text, TextStyle style, const QColor& color,
            Qt::AlignmentFlag alignment) override;

  std::string finish() &&;

 private:
  template <class... Parts>
  void write(const Parts&... parts) {
    (append(parts), ...);
  }
  void append(std::string_view text) { m_svg += text; }
  void append(double number);
  void append(QPointF point);
  void append(const QColor& color);
  void append(const char* text) { m_svg += text; }
  void append(const Stroke& stroke);

  std::string m_svg;
  QPointF m_origin;
};

}  // namespace fusescope
