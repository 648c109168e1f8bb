#pragma once

#include <QWidget>
#include <vector>

#include "renderers/diagram.h"

namespace fusescope {

class Canvas;

/// The way from the model to the current item, or to the block that fills the view. Click a step to go there.
class Breadcrumbs : public QWidget {
 public:
  explicit Breadcrumbs(Canvas& canvas);

  void follow();

 protected:
  void paintEvent(QPaintEvent* event) override;
  void mousePressEvent(QMouseEvent* event) override;
  void mouseReleaseEvent(QMouseEvent* event) override;

 private:
  struct Crumb {
    ItemId item = none;
    QString text;
    double left = 0;
    double right = 0;
  };

  [[nodiscard]] ItemId innermost() const;

  Canvas& m_canvas;
  std::vector<Crumb> m_crumbs;
};

}  // namespace fusescope
