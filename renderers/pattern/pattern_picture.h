#pragma once

#include "optimizer/fusion/switches.h"
#include "renderers/drawing.h"
#include "renderers/pattern/sketch.h"

namespace fusescope {

/// What a pattern does to its own example. It is really applied, so the picture cannot be out of date.
class PatternPicture {
 public:
  /// Can be made on any thread, once there is an application object for the fonts.
  static PatternPicture of(const FusionSwitch& pattern);

  /// Before and after, side by side if that takes not much more than `width`, and else one above the other.
  [[nodiscard]] Drawing drawing(double width, const Theme& theme) const;

 private:
  PatternPicture(Sketch before, Sketch after) : m_before(std::move(before)), m_after(std::move(after)) {}

  Sketch m_before;
  Sketch m_after;
};

}  // namespace fusescope
