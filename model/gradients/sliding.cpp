#include "model/gradients/sliding.h"

#include <algorithm>
#include <functional>

namespace fusescope::gradients {
namespace {

/// A number for each spatial axis.
template <class Number>
Extents alongAxes(const Slides& slides, Number number) {
  Extents numbers;
  for (const Slide& slide : slides) numbers.push_back(std::invoke(number, slide));
  return numbers;
}

Extents followedBy(Extents first, const Extents& second) {
  first.append_range(second);
  return first;
}

bool areAllOne(const Slides& slides, std::int64_t Slide::* field) {
  return std::ranges::all_of(slides, [&](const Slide& slide) { return slide.*field == 1; });
}

Extents spatialAxes(const Slides& slides) { return countingUp(2, 2 + std::ssize(slides)); }

/// With `swapsGroups`, [A, G × B, ...] becomes [B, G × A, ...]; without, [G × A, B, ...] becomes [G × B, A, ...].
ValueId withFirstAxesSwapped(Writer& w, ValueId value, std::int64_t groups = 1, bool swapsGroups = false) {
  if (groups == 1) return w.transposed(value, followedBy({1, 0}, countingUp(2, w.rank(value))));
  const Extents rest = w.fixedSizes(value, 2);
  const Extents restAxes = countingUp(3, w.rank(value) + 1);
  const std::int64_t second = w.fixedSizes(value, 1)[0];
  if (swapsGroups) {
    const ValueId split = w.reshaped(value, followedBy({-1, groups, second / groups}, rest));
    return w.reshaped(w.transposed(split, followedBy({2, 1, 0}, restAxes)), followedBy({second / groups, -1}, rest));
  }
  const ValueId split = w.reshaped(value, followedBy({groups, -1, second}, rest));
  return w.reshaped(w.transposed(split, followedBy({0, 2, 1}, restAxes)), followedBy({groups * second, -1}, rest));
}

ValueId mirrored(Writer& w, ValueId weights, const Slides& slides) {
  if (areAllOne(slides, &Slide::taps)) return weights;
  const Extents backwards(slides.size(), -1);
  return w.sliced(weights, spatialAxes(slides), backwards, Extents(slides.size(), INT64_MIN), backwards);
}

/// The slide that takes the gradient back, for mirrored weights and a stride of 1.
Slide reversed(const Slide& slide) {
  return {.inputs = slide.outputs,
          .outputs = slide.inputs,
          .taps = slide.taps,
          .dilation = slide.dilation,
          .padBefore = slide.span() - 1 - slide.padBefore};
}

ValueId byConvTranspose(Writer& w, ValueId dy, ValueId weights, const Slides& slides, std::int64_t groups) {
  const Extents cropped = alongAxes(slides, [](const Slide& s) { return std::max<std::int64_t>(s.padAfter(), 0); });
  const Extents unread = alongAxes(slides, [](const Slide& s) { return std::max<std::int64_t>(-s.padAfter(), 0); });
  return w.add("ConvTranspose", {dy, weights},
               {{"dilations", alongAxes(slides, &Slide::dilation)},
                {"group", groups},
                {"output_padding", unread},
                {"pads", followedBy(alongAxes(slides, &Slide::padBefore), cropped)},
                {"strides", alongAxes(slides, &Slide::stride)}});
}

/// With a stride of s, every s-th pixel of the image meets the same taps. So each place in a block of s pixels is a
/// convolution of stride 1 with its share of the weights. One Conv computes all places as channels, and views
/// interleave them.
ValueId byPlacesInBlocks(Writer& w, ValueId dy, ValueId weights, const Slides& slides) {
  const Extents sizes = w.fixedSizes(weights);
  const std::int64_t axes = std::ssize(slides);
  Slides blocks;
  Extents places;  // in a block, that any tap reaches
  Extents front;
  Extents back;
  Extents split{sizes[0], sizes[1]};
  for (const Slide& s : slides) {
    front.push_back((s.stride - (s.padBefore % s.stride)) % s.stride);  // so that a block starts at pixel 0
    const std::int64_t taps = front.back() + s.taps;
    places.push_back(std::min(taps, s.stride));
    blocks.push_back(reversed({.inputs = (s.inputs + s.stride - 1) / s.stride,
                               .outputs = s.outputs,
                               .taps = (taps + s.stride - 1) / s.stride,
                               .padBefore = (s.padBefore + front.back()) / s.stride}));
    back.push_back((blocks.back().taps * places.back()) - taps);
    split.append_range(Extents{blocks.back().taps, places.back()});
  }

  // [M, C, tap, place, tap, place] becomes [place × place × C, M, tap, tap].
  Extents placeAxes;
  Extents tapAxes;
  for (std::int64_t axis = 0; axis < axes; ++axis) {
    tapAxes.push_back(2 + (2 * axis));
    placeAxes.push_back(3 + (2 * axis));
  }
  ValueId shares = w.reshaped(w.padded(weights, front, back), split);
  shares = w.transposed(shares, followedBy(followedBy(placeAxes, {1, 0}), tapAxes));
  shares = w.reshaped(shares, followedBy({-1, sizes[0]}, alongAxes(blocks, &Slide::taps)));
  ValueId dx = convolved(w, dy, mirrored(w, shares, blocks), blocks, 1);

  // [N, place, place, C, block, block] becomes [N, block, place, block, place, C], as the Conv lays it out.
  Extents interleaved{0};
  Extents unreached;
  for (std::int64_t axis = 0; axis < axes; ++axis) {
    interleaved.append_range(Extents{axes + 2 + axis, 1 + axis});
    unreached.append_range(Extents{0, slides[axis].stride - places[axis]});
  }
  dx = w.reshaped(dx, followedBy(followedBy({0}, places), followedBy({sizes[1]}, alongAxes(blocks, &Slide::outputs))));
  dx = w.padded(w.transposed(dx, followedBy(interleaved, {axes + 1})), {}, followedBy(unreached, {0}));
  const Extents whole =
      alongAxes(slides, [](const Slide& s) { return (s.inputs + s.stride - 1) / s.stride * s.stride; });
  dx = w.reshaped(dx, followedBy(followedBy({0}, whole), {sizes[1]}));
  dx = w.transposed(dx, followedBy({0, axes + 1}, countingUp(1, axes + 1)));
  const Extents wanted = alongAxes(slides, &Slide::inputs);
  return whole == wanted ? dx : w.sliced(dx, spatialAxes(slides), Extents(axes), wanted, Extents(axes, 1));
}

}  // namespace

Slides slidesOf(const Writer& w, const std::vector<ops::Window>& windows, ValueId image, ValueId result) {
  const Extents inputs = w.fixedSizes(image, 2);
  const Extents outputs = w.fixedSizes(result, 2);
  Slides slides;
  for (const ops::Window& window : windows) {
    slides.push_back({inputs[slides.size()], outputs[slides.size()], ops::fixed(window.taps), window.stride,
                      window.dilation, ops::fixed(window.padBefore)});
  }
  return slides;
}

ValueId convolved(Writer& w, ValueId image, ValueId weights, const Slides& slides, std::int64_t groups) {
  Extents starts;
  Extents ends;
  Extents before;
  Extents after;
  for (const Slide& s : slides) {
    starts.push_back(std::max<std::int64_t>(-s.padBefore, 0));
    ends.push_back(s.inputs + std::min<std::int64_t>(s.padAfter(), 0));
    before.push_back(std::max<std::int64_t>(s.padBefore, 0));
    after.push_back(std::max<std::int64_t>(s.padAfter(), 0));
  }
  if (starts != Extents(slides.size()) || ends != alongAxes(slides, &Slide::inputs))
    image = w.sliced(image, spatialAxes(slides), starts, ends, Extents(slides.size(), 1));
  return w.add("Conv", {image, weights},
               {{"dilations", alongAxes(slides, &Slide::dilation)},
                {"group", groups},
                {"pads", followedBy(before, after)},
                {"strides", alongAxes(slides, &Slide::stride)}});
}

ValueId imageGradient(Writer& w, ValueId dy, ValueId weights, const Slides& slides, std::int64_t groups) {
  if (areAllOne(slides, &Slide::stride)) {
    Slides back = slides;
    std::ranges::transform(slides, back.begin(), reversed);
    return convolved(w, dy, mirrored(w, withFirstAxesSwapped(w, weights, groups), slides), back, groups);
  }
  if (groups == 1 && areAllOne(slides, &Slide::dilation)) return byPlacesInBlocks(w, dy, weights, slides);
  return byConvTranspose(w, dy, weights, slides, groups);
}

// The batch takes the place of the channels, and dy that of the window. It has one place for each tap.
ValueId filterGradient(Writer& w, ValueId image, ValueId dy, const Slides& slides, std::int64_t groups) {
  Slides taps = slides;
  for (Slide& s : taps) {
    std::swap(s.taps, s.outputs);
    std::swap(s.stride, s.dilation);
  }
  const ValueId window = withFirstAxesSwapped(w, dy);
  const bool isPointwise =
      std::ranges::all_of(slides, [](const Slide& s) { return s.taps == 1 && s.padBefore == 0 && s.padAfter() <= 0; });
  if (groups > 1 || !isPointwise)
    return withFirstAxesSwapped(w, convolved(w, withFirstAxesSwapped(w, image, groups, true), window, taps, groups));

  // Nothing slides, so the two may change places, and the result needs no transposing.
  if (!areAllOne(slides, &Slide::stride)) {
    image = w.sliced(image, spatialAxes(slides), Extents(slides.size()), alongAxes(slides, &Slide::inputs),
                     alongAxes(slides, &Slide::stride));
  }
  return w.add("Conv", {window, withFirstAxesSwapped(w, image)});
}

}  // namespace fusescope::gradients
