#pragma once

#include <vector>

#include "model/gradients/writer.h"
#include "model/ops/window.h"

// A convolution and its two gradients are all convolutions. Pools and transposed convolutions build on them too.

namespace fusescope::gradients {

/// How a window slides along one axis of an image. The padding at the end is what it takes to reach `outputs`.
struct Slide {
  std::int64_t inputs = 1;
  std::int64_t outputs = 1;
  std::int64_t taps = 1;
  std::int64_t stride = 1;
  std::int64_t dilation = 1;
  std::int64_t padBefore = 0;  ///< a negative amount crops

  [[nodiscard]] std::int64_t span() const { return ((taps - 1) * dilation) + 1; }
  [[nodiscard]] std::int64_t padAfter() const { return ((outputs - 1) * stride) + span() - padBefore - inputs; }
};
using Slides = std::vector<Slide>;

/// Of windows that take `image` to `result`. Throws if their sizes are open.
Slides slidesOf(const Writer& w, const std::vector<ops::Window>& windows, ValueId image, ValueId result);

/// y = Conv(image, weights)
ValueId convolved(Writer& w, ValueId image, ValueId weights, const Slides& slides, std::int64_t groups);
/// The gradient of that image.
ValueId imageGradient(Writer& w, ValueId dy, ValueId weights, const Slides& slides, std::int64_t groups);
/// The gradient of those weights.
ValueId filterGradient(Writer& w, ValueId image, ValueId dy, const Slides& slides, std::int64_t groups);

}  // namespace fusescope::gradients
