#pragma once

#include <QWidget>

#include "renderers/charts/treemap.h"

namespace fusescope::ui {

class Document;

/// The open model's parameters or MACs as areas. A click selects a tile's nodes.
class TreemapView : public QWidget {
 public:
  explicit TreemapView(Document& document);

  void chart(Treemap::Measure measure, Treemap::Grouping grouping);

 protected:
  bool event(QEvent* event) override;
  void paintEvent(QPaintEvent* event) override;
  void resizeEvent(QResizeEvent* event) override;
  void mouseMoveEvent(QMouseEvent* event) override;
  void mousePressEvent(QMouseEvent* event) override;
  void leaveEvent(QEvent* event) override;

 private:
  Document* m_document;
  DiagramPtr m_diagram;
  Treemap m_treemap;
  const Treemap::Tile* m_hovered = nullptr;
};

}  // namespace fusescope::ui
