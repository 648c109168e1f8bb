#pragma once

#include <QStringList>
#include <map>

#include "renderers/paint/surface.h"

namespace fusescope {

/// Counts the boxes of one colour.
struct CountingSurface : Surface {
  void box(const QRectF& /*rect*/, double /*radius*/, const QColor& fill, const Stroke& /*stroke*/) override {
    ++boxes[fill.rgb()];
  }
  void wire(QPointF /*from*/, double /*bend*/, QPointF /*to*/, const Stroke& /*stroke*/) override {}
  void line(std::span<const QPointF> /*points*/, const Stroke& /*stroke*/) override {}
  void triangle(std::span<const QPointF, 3> /*corners*/, const QColor& /*fill*/) override {}
  void text(QPointF /*at*/, const QString& text, TextStyle /*style*/, const QColor& /*color*/,
            Qt::AlignmentFlag /*alignment*/) override {
    texts << text;
  }

  std::map<QRgb, int> boxes;
  QStringList texts;
};

}  // namespace fusescope
