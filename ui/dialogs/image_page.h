#pragma once

#include <QImage>
#include <QWidget>

#include "profiler/tensor_image.h"
#include "ui/document/job_slot.h"

class QSpinBox;

namespace fusescope::ui {

class Label;

/// A tensor's planes, all or one, fitted to the page. It tells the values under the pointer, and a click on a plane
/// shows that alone.
class ImagePage : public QWidget {
 public:
  ImagePage(Tensor tensor, TensorImage image);

 protected:
  void showEvent(QShowEvent* event) override;
  void paintEvent(QPaintEvent* event) override;
  void mouseMoveEvent(QMouseEvent* event) override;
  void mousePressEvent(QMouseEvent* event) override;
  void leaveEvent(QEvent* event) override;

 private:
  void repaintPlanes();
  [[nodiscard]] QRectF imageRect() const;
  [[nodiscard]] QPoint pixelAt(QPointF point) const;
  [[nodiscard]] QString caption() const;

  Tensor m_tensor;
  TensorImage m_image;  ///< what m_pixels shows
  QImage m_pixels;
  QSpinBox* m_plane;
  Label* m_status;
  JobSlot m_painting;
};

}  // namespace fusescope::ui
