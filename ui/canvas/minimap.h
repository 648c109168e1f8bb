#pragma once

#include <QImage>
#include <QWidget>

namespace fusescope {

class Canvas;

/// The whole graph in a corner of the canvas, with the part that is in view. Drag it to move.
class Minimap : public QWidget {
 public:
  explicit Minimap(Canvas& canvas);

  /// After the camera has moved. It hides while the whole graph is in view.
  void follow();
  /// After the scene or its colours have changed.
  void redraw();

 protected:
  void paintEvent(QPaintEvent* event) override;
  void mousePressEvent(QMouseEvent* event) override;
  void mouseMoveEvent(QMouseEvent* event) override;
  void mouseReleaseEvent(QMouseEvent* event) override;

 private:
  [[nodiscard]] QRect mapRect() const;

  Canvas& m_canvas;
  QImage m_image;
};

}  // namespace fusescope
