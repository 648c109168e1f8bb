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

/// With a stride of s, an image falls into blocks of s pixels, and one place in all the blocks meets the same taps.
struct Blocks {
  explicit Blocks(const Slide& s)
      : places(std::min(s.taps, s.stride)),
        lead(s.taps < s.stride ? s.padBefore % s.stride : 0),
        count((lead + s.inputs + s.stride - 1) / s.stride) {}

  std::int64_t places;  ///< the first of each block, that any tap reaches
  std::int64_t lead;    ///< pixels of padding in the first block
  std::int64_t count;
};

/// The gradient at one place of every block: a convolution of stride 1, with that place's taps mirrored.
ValueId gradientAtPlace(Writer& w, ValueId dy, ValueId swappedWeights, const Slides& slides, std::int64_t place) {
  Slides back(slides.size());
  Extents lastTaps(slides.size());
  for (std::size_t axis = slides.size(); axis-- > 0;) {
    const Slide& s = slides[axis];
    const Blocks blocks(s);
    const std::int64_t padded =
        (std::exchange(place, place / blocks.places) % blocks.places) + s.padBefore - blocks.lead;
    const std::int64_t taps = (s.taps - (padded % s.stride) + s.stride - 1) / s.stride;
    lastTaps[axis] = (padded % s.stride) + ((taps - 1) * s.stride);
    back[axis] = reversed({.inputs = blocks.count, .outputs = s.outputs, .taps = taps, .padBefore = padded / s.stride});
  }
  const ValueId share = w.sliced(swappedWeights, spatialAxes(slides), lastTaps, Extents(slides.size(), INT64_MIN),
                                 alongAxes(slides, [](const Slide& s) { return -s.stride; }));
  return convolved(w, dy, share, back, 1);
}

/// [N, places × C, blocks...] as the image. On the way its channels are last, as a Conv lays them out.
ValueId interleavedPlaces(Writer& w, ValueId stacked, std::int64_t channels, const Slides& slides) {
  const std::int64_t axes = std::ssize(slides);
  const Extents places = alongAxes(slides, [](const Slide& s) { return Blocks(s).places; });
  const Extents counts = alongAxes(slides, [](const Slide& s) { return Blocks(s).count; });
  Extents order{0};
  Extents unreached;
  Extents whole{0};
  for (std::int64_t axis = 0; axis < axes; ++axis) {
    order.append_range(Extents{axes + 2 + axis, 1 + axis});
    unreached.append_range(Extents{0, slides[axis].stride - places[axis]});
    whole.push_back(counts[axis] * slides[axis].stride);
  }
  ValueId image = w.reshaped(stacked, followedBy(followedBy({0}, places), followedBy({channels}, counts)));
  image = w.padded(w.transposed(image, followedBy(order, {axes + 1})), {}, followedBy(unreached, {0}));
  image = w.reshaped(image, followedBy(whole, {channels}));
  image = w.transposed(image, followedBy({0, axes + 1}, countingUp(1, axes + 1)));
  if (w.fixedSizes(image, 2) == alongAxes(slides, &Slide::inputs)) return image;
  return w.sliced(image, spatialAxes(slides), alongAxes(slides, [](const Slide& s) { return Blocks(s).lead; }),
                  alongAxes(slides, [](const Slide& s) { return Blocks(s).lead + s.inputs; }), Extents(axes, 1));
}

std::int64_t placesInABlock(const Slides& slides) {
  return elementCount(alongAxes(slides, [](const Slide& s) { return Blocks(s).places; }));
}

/// Unlike a ConvTranspose, this is plain sums of products, and multiplies no zeros between the pixels.
ValueId byPlacesInBlocks(Writer& w, ValueId dy, ValueId weights, const Slides& slides) {
  const ValueId swapped = withFirstAxesSwapped(w, weights);
  Writer::Ids parts;
  for (const std::int64_t place : countingUp(0, placesInABlock(slides)))
    parts.push_back(gradientAtPlace(w, dy, swapped, slides, place));
  ValueId stacked = parts[0];
  if (parts.size() > 1) stacked = w.add("Concat", parts, {{"axis", std::int64_t{1}}});
  return interleavedPlaces(w, stacked, w.fixedSizes(weights, 1)[0], slides);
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
  constexpr std::int64_t mostPlaces = 16;
  if (groups == 1 && areAllOne(slides, &Slide::dilation) && placesInABlock(slides) <= mostPlaces)
    return byPlacesInBlocks(w, dy, weights, slides);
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
