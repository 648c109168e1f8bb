#pragma once

#include <QRectF>

namespace fusescope {

/// Which part of a scene is in view: a point p of the scene is at `p * zoom + offset` in the widget.
struct Camera {
  double zoom = 1;
  QPointF offset;

  [[nodiscard]] QPointF toScene(QPointF point) const { return (point - offset) / zoom; }
  [[nodiscard]] QRectF toScene(const QRectF& rect) const { return {toScene(rect.topLeft()), rect.size() / zoom}; }
  [[nodiscard]] QRectF toWidget(const QRectF& rect) const {
    return {rect.topLeft() * zoom + offset, rect.size() * zoom};
  }

  /// With `scenePoint` at `widgetPoint`.
  static Camera pinning(QPointF scenePoint, QPointF widgetPoint, double zoom) {
    return {zoom, widgetPoint - scenePoint * zoom};
  }
  /// All of `area`, but never enlarged.
  static Camera fitting(const QRectF& area, const QRectF& view);
  /// As `fitting` if that can be read, and otherwise the top of the area, around `focusX`.
  static Camera readable(const QRectF& area, double focusX, const QRectF& view);

  /// Moved as little as brings `area` into view; centred on it if it is far away.
  [[nodiscard]] Camera showing(const QRectF& area, const QRectF& view) const;
  /// Moved back until some of the scene is in view.
  [[nodiscard]] Camera keptOn(const QRectF& scene, const QRectF& view) const;

  bool operator==(const Camera&) const = default;
};

}  // namespace fusescope
