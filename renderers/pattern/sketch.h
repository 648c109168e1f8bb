#pragma once

#include <QRectF>
#include <QStringList>
#include <vector>

#include "model/graph.h"
#include "renderers/paint/surface.h"
#include "renderers/theme.h"

namespace fusescope {

struct Plan;

/// A graph of a few nodes, drawn as small as it can be read: operators and weights, without names or shapes.
class Sketch {
 public:
  explicit Sketch(const Graph& graph);
  /// A box for each cluster.
  explicit Sketch(const Plan& plan);

  [[nodiscard]] QSizeF size() const { return m_size; }
  void paint(Surface& surface, QPointF corner, const Theme& theme) const;

 private:
  struct Box {
    QStringList lines;  ///< its operators, or the name of an input or output
    QString weights;
    bool isValue = false;
    std::vector<int> sources;  ///< earlier boxes
    int row = 0;
    QRectF rect;
  };
  struct Wire {
    QPointF from;
    double bend = 0;
    QPointF to;
    bool hasArrow = false;
  };

  int addValue(std::string_view name, std::vector<int> sources = {});
  void chooseRows();
  void layOut();

  std::vector<Box> m_boxes;
  std::vector<Wire> m_wires;
  QSizeF m_size;
};

}  // namespace fusescope
