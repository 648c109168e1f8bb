#pragma once

#include <span>
#include <vector>

#include "renderers/paint/surface.h"

namespace fusescope {

/// Rectangles that are too thin to tell apart. None is lost, but those that touch are painted as one, so the number of
/// marks is bounded by that of the pixels.
class Slivers {
 public:
  static bool isOne(const QRectF& box) { return box.width() < 3 || box.height() < 3; }

  /// `box` is in pixels, from 0 to 65,535. `look` is the place of its colour.
  void add(const QRectF& box, int look) { m_slivers.push_back({box, look}); }
  /// Later looks are painted over earlier ones.
  void paint(Surface& surface, std::span<const QColor> looks) const;

 private:
  struct Sliver {
    QRectF box;
    int look = 0;
  };

  std::vector<Sliver> m_slivers;
};

}  // namespace fusescope
