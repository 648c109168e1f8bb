#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "renderers/colouring.h"
#include "renderers/paint/surface.h"
#include "renderers/scene.h"

namespace fusescope {

/// What the user is pointing at. The vectors are by item, and empty where nothing is of that kind.
struct Emphasis {
  enum class Share : std::uint8_t { None, Holds, Is };

  /// `Is` for these items, and `Holds` for the blocks around them.
  static std::vector<Share> spread(const Diagram& diagram, std::span<const ItemId> items);

  std::vector<Share> selected;
  std::vector<Share> matched;
  std::vector<Share> traced;  ///< all else is dimmed
  ItemId hovered = none;
  int signal = none;  ///< whose wires are selected
};

/// How a scene is to be painted.
struct Look {
  const Theme& theme;
  const Colouring& colouring;
  const Emphasis& emphasis;
  double zoom = 1;  ///< says how much detail can be seen
};

/// Paints what touches `area`, in a time that follows what can be seen there and not the size of the scene.
void paintScene(Surface& surface, const Scene& scene, const QRectF& area, const Look& look);

}  // namespace fusescope
