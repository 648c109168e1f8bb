#pragma once

#include <QColor>
#include <QRectF>
#include <QString>
#include <cstdint>
#include <vector>

#include "renderers/diagram.h"
#include "renderers/theme.h"

class QPainter;

namespace fusescope {

/// Shares of a model's MACs or parameters, as areas.
class Treemap {
 public:
  enum class Measure : std::uint8_t { Macs, Parameters };
  enum class Grouping : std::uint8_t { ByOperator, ByBlock };

  struct Tile {
    QString label;
    QString figure;  ///< "1.18 G · 29%"
    double value = 0;
    Family family = Family::Other;  ///< of the operators that have most of the value
    std::vector<ItemId> items;      ///< Diagram::originsOf gives the nodes to select
    QRectF rect;
  };

  Treemap() = default;
  Treemap(const Diagram& diagram, Measure measure, Grouping grouping);

  /// Places the tiles, as near to square as they go. Call it before painting, and on each resize.
  void layOut(const QRectF& area);
  void paint(QPainter& painter, const Theme& theme, const Tile* hovered = nullptr) const;

  /// Largest first; empty if the model has none of the measure.
  [[nodiscard]] const std::vector<Tile>& tiles() const { return m_tiles; }
  [[nodiscard]] const Tile* tileAt(QPointF point) const;

 private:
  std::vector<Tile> m_tiles;
};

}  // namespace fusescope
