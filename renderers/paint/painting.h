#pragma once

#include "renderers/paint/scene_painter.h"

namespace fusescope {

// The zoom from which each detail is painted.
constexpr double zoomForWires = 0.08;
constexpr double zoomForTitles = 0.3;
constexpr double zoomForDetails = 0.48;

/// One frame: what the painters of boxes and of wires both work with.
class Painting {
 public:
  Painting(Surface& surface, const Scene& scene, const QRectF& area, const Look& look)
      : m_surface(surface),
        m_scene(scene),
        m_diagram(*scene.diagram),
        m_area(area),
        m_look(look),
        m_theme(look.theme) {}

 protected:
  using Share = Emphasis::Share;

  static Share shareOf(const std::vector<Share>& shares, ItemId item) {
    return shares.empty() ? Share::None : shares[item];
  }
  [[nodiscard]] bool isDimmed(ItemId item) const {
    return !m_look.emphasis.traced.empty() && m_look.emphasis.traced[item] == Share::None;
  }
  [[nodiscard]] QColor faded(const QColor& color, bool isDimmed) const {
    return isDimmed && color.isValid() ? mixed(color, m_theme.canvas, 0.72) : color;
  }

  Surface& m_surface;
  const Scene& m_scene;
  const Diagram& m_diagram;
  QRectF m_area;
  const Look& m_look;
  const Theme& m_theme;
};

/// The wires and tags between an open block's children.
void paintWires(const Painting& painting, ItemId block);

}  // namespace fusescope
