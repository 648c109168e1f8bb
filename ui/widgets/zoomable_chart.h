#pragma once

#include <QAbstractScrollArea>
#include <optional>

#include "renderers/paint/painter_surface.h"

namespace fusescope::ui {

/// The wheel, the pinch, the drag and the keys of a chart that pans and zooms. Points and distances are in pixels.
class ZoomableChart : public QAbstractScrollArea {
 public:
  void zoomIn() { zoomBy({2, 1}, middle()); }
  void zoomOut() { zoomBy({0.5, 0.5}, middle()); }
  virtual void zoomToFit() = 0;

 protected:
  explicit ZoomableChart(const QString& name);

  /// Shown while the chart is empty. Gestures then do nothing.
  void setPlaceholder(const QString& text);
  [[nodiscard]] virtual bool isEmpty() const = 0;
  virtual void paintChart(Surface& surface) const = 0;
  /// For a tool tip.
  [[nodiscard]] virtual QString describe(QPointF point) const = 0;
  /// What the keys and the buttons zoom around: the selection, if that is in view.
  [[nodiscard]] virtual QPointF middle() const = 0;
  /// Whether this turn of the wheel zooms up and down, in the place of across.
  [[nodiscard]] virtual bool zoomsUpright(const QWheelEvent& /*event*/) const { return false; }
  virtual void zoomBy(QSizeF factors, QPointF fixed) = 0;
  virtual void panBy(QPointF pixels) = 0;
  /// Selects what comes before or after the selection, for -1 or 1.
  virtual void step(int direction) = 0;
  /// Absent once the pointer has left.
  virtual void hover(std::optional<QPointF> point) = 0;
  virtual void click(const QMouseEvent& event) = 0;

  bool viewportEvent(QEvent* event) override;
  void paintEvent(QPaintEvent* event) override;
  void wheelEvent(QWheelEvent* event) override;
  void mousePressEvent(QMouseEvent* event) override;
  void mouseMoveEvent(QMouseEvent* event) override;
  void mouseReleaseEvent(QMouseEvent* event) override;
  void keyPressEvent(QKeyEvent* event) override;

 private:
  QString m_placeholder;
  PaintCache m_cache;
  std::optional<QPointF> m_pressed;  ///< or where a drag has got to
  bool m_isDragging = false;
};

}  // namespace fusescope::ui
