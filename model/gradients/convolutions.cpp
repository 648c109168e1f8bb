// Conv, and ConvTranspose, which is a Conv's way back: there the image and the result change places.

#include "model/gradients/rule.h"
#include "model/gradients/sliding.h"

namespace fusescope::gradients {
namespace {

ValueId ofChannelBias(Writer& w, const Question& q) { return w.summed(q.dy, axesButChannels(w.rank(q.dy)), false); }

ValueId ofConv(Writer& w, const Question& q) {
  if (q.slot == 2) return ofChannelBias(w, q);
  const Shape taps = ops::shapeOf(w.fixedSizes(q.input(1), 2));
  const Slides slides = slidesOf(w, ops::slidingWindows(q.call, taps), q.input(0), q.y());
  const std::int64_t groups = q.call.integer("group", 1);
  return q.slot == 0 ? imageGradient(w, q.dy, q.input(1), slides, groups)
                     : filterGradient(w, q.input(0), q.dy, slides, groups);
}

ValueId ofConvTranspose(Writer& w, const Question& q) {
  if (q.slot == 2) return ofChannelBias(w, q);
  const Shape taps = ops::shapeOf(w.fixedSizes(q.input(1), 2));
  const Slides slides = slidesOf(w, ops::transposedWindows(q.call, taps), q.y(), q.input(0));
  const std::int64_t groups = q.call.integer("group", 1);
  return q.slot == 0 ? convolved(w, q.dy, q.input(1), slides, groups)
                     : filterGradient(w, q.dy, q.input(0), slides, groups);
}

}  // namespace

Rules convolutionRules() { return {{"Conv", ofConv, 3}, {"ConvTranspose", ofConvTranspose, 3}}; }

}  // namespace fusescope::gradients
