// Pools. Each pixel gathers from the windows that cover it, so nothing is scattered.

#include <algorithm>

#include "model/gradients/rule.h"
#include "model/gradients/sliding.h"
#include "model/numeric.h"
#include "model/ops/tables.h"

namespace fusescope::gradients {
namespace {

/// Each element `stride` times along each spatial axis. It is a view.
ValueId repeatedByStride(Writer& w, ValueId pooled, const Slides& slides) {
  Extents apart{0, 0};
  Extents repeats{1, 1};
  Extents together{0, 0};
  for (const Slide& s : slides) {
    apart.append_range(Extents{s.outputs, 1});
    repeats.append_range(Extents{1, s.stride});
    together.push_back(s.outputs * s.stride);
  }
  return w.reshaped(w.add("Expand", {w.reshaped(pooled, apart), w.list(repeats)}), together);
}

/// A pixel gets the gradient of each window whose first maximum it is. Those that may cover it are the last one that
/// starts at or before it, and a few before that.
ValueId ofMaxPool(Writer& w, const Question& q) {
  const Slides slides = slidesOf(w, ops::poolWindows(q.call), q.x(), q.y());
  const Extents image = w.fixedSizes(q.x(), 2);
  Writer::Attributes attributes = q.call.node().attributes;
  std::erase_if(attributes, [](const Attribute& attribute) { return attribute.name == "storage_order"; });
  const ValueId inBatch = w.add("MaxPool", {q.x()}, std::move(attributes), 2);
  const ValueId inImage = w.cast(w.add("Mod", {inBatch, w.list({elementCount(image)})}), ElementType::Int32);
  const ValueId winners = repeatedByStride(w, inImage, slides);
  const ValueId gradients = repeatedByStride(w, q.dy, slides);
  const ValueId pixels = w.constant(tensorOfIntegers(ElementType::Int32, image, countingUp(0, ops::tableSize(image))));

  Extents covering;
  for (const Slide& s : slides) covering.push_back((s.span() + s.stride - 1) / s.stride);
  ValueId dx = none;
  for (std::int64_t window = 0; window < elementCount(covering); ++window) {
    Extents before;
    Extents after;
    for (std::int64_t rest = window; const Slide& s : slides) {
      const std::int64_t count = covering[before.size()];
      before.push_back((std::exchange(rest, rest / count) % count * s.stride) - s.padBefore);
      after.push_back(s.inputs - (s.outputs * s.stride) - before.back());
    }
    const ValueId hasWon = w.add("Equal", {w.padded(winners, before, after), pixels});
    const ValueId share = w.masked(hasWon, w.padded(gradients, before, after));
    dx = dx == none ? share : w.add("Add", {dx, share});
  }
  return dx;
}

/// For each window, 1 over the number of elements that it averages.
Tensor sharesOfWindows(const Question& q, const Slides& slides) {
  Extents extents;
  std::vector<double> shares{1};
  for (const ops::Window& window : ops::poolWindows(q.call)) {
    const Slide& s = slides[extents.size()];
    extents.push_back(s.outputs);
    std::ignore = ops::tableSize(extents);
    const std::vector<double> counts = ops::tapsAveraged(q.call, window, s.inputs);
    for (const double outer : std::exchange(shares, {})) {
      for (const double count : counts) shares.push_back(outer / std::max(count, 1.0));
    }
  }
  return tensorOfReals(q.call.element(0), extents, shares);
}

/// The sums are a depthwise convolution with ones.
ValueId ofAveragePool(Writer& w, const Question& q) {
  const Slides slides = slidesOf(w, ops::poolWindows(q.call), q.x(), q.y());
  Extents sizes{w.fixedSizes(q.x(), 1)[0], 1};
  for (const Slide& s : slides) sizes.push_back(s.taps);
  const ValueId ones = w.constant(tensorOfReals(q.call.element(0), sizes, std::vector(ops::tableSize(sizes), 1.0)));
  return imageGradient(w, w.add("Mul", {q.dy, w.constant(sharesOfWindows(q, slides))}), ones, slides, sizes[0]);
}

ValueId ofGlobalAveragePool(Writer& w, const Question& q) {
  return w.expandedLike(w.averaged(q.dy, q.x(), q.y()), q.x());
}

}  // namespace

Rules poolingRules() {
  return {{"AveragePool", ofAveragePool}, {"GlobalAveragePool", ofGlobalAveragePool}, {"MaxPool", ofMaxPool}};
}

}  // namespace fusescope::gradients
