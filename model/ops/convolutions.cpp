// Conv, ConvTranspose, and Col2Im, which is the sum in a ConvTranspose.

#include <algorithm>
#include <numeric>

#include "model/ops/operator.h"
#include "model/ops/window.h"

namespace fusescope::ops {
namespace {

std::int64_t groupsOf(const Call& call) {
  const std::int64_t groups = call.integer("group", 1);
  call.require(groups > 0, "its number of groups is {}", groups);
  return groups;
}

Shape kernelOf(const Call& call) {
  call.require(call.rank(1) >= 3, "its weights have only {} axes", call.rank(1));
  Shape taps(call.shape(1).begin() + 2, call.shape(1).end());
  const Shape stated = shapeOf(call.integers("kernel_shape"));
  call.require(stated.empty() || std::ranges::equal(stated, taps, std::not_fn(differ)),
               "'kernel_shape' is not that of its weights");
  return taps;
}

void checkChannels(const Call& call, const Dim& inputChannels, const Dim& outputChannels) {
  const Dim& given = call.shape(0)[1];
  const std::int64_t groups = groupsOf(call);
  if (differ(given, inputChannels)) {
    throw call.node().error(formatted("the input has {} channels but weights '{}' need {} (group = {})",
                                      given.toString(), call.value(1).name, inputChannels.toString(), groups));
  }
  call.require(mayDivide(groups, call.shape(1)[0]), "its weights do not form {} groups", groups);
  if (call.has(2)) call.requireShape(2, {outputChannels});
}

void inferConv(Inference& call) {
  const std::vector<Window> windows = slidingWindows(call, kernelOf(call));
  checkChannels(call, call.shape(1)[1] * groupsOf(call), call.shape(1)[0]);
  call.setShape(windowedShape(call, call.shape(1)[0], windows));
}

void inferConvTranspose(Inference& call) {
  const std::vector<Window> windows = transposedWindows(call, kernelOf(call));
  const Dim channels = call.shape(1)[1] * groupsOf(call);
  checkChannels(call, call.shape(1)[0], channels);
  call.setShape(windowedShape(call, channels, windows));
}

/// The stage that a convolution's sums are in. Its channel axis is split in two where that keeps the indices affine.
struct SumLayout {
  Extents extents;
  std::vector<int> order;  ///< channels last
  Index group;
  Index withinGroup;
  Point spatial;
};

SumLayout sumLayoutOf(const Builder& b) {
  SumLayout layout{.extents = b.resultExtents()};
  const std::int64_t groups = groupsOf(b);
  const std::int64_t perGroup = layout.extents[1] / groups;
  const int channelAxes = groups > 1 && perGroup > 1 ? 2 : 1;
  if (channelAxes == 2) {
    layout.extents[1] = perGroup;
    layout.extents.insert(layout.extents.begin() + 1, groups);
  }
  const Point at = axesOf(layout.extents);
  if (groups > 1) layout.group = at[1];
  if (perGroup > 1) layout.withinGroup = at[channelAxes];
  layout.spatial.assign(at.begin() + 1 + channelAxes, at.end());
  layout.order.resize(at.size());
  std::ranges::iota(layout.order, 0);
  std::rotate(layout.order.begin() + 1, layout.order.begin() + 1 + channelAxes, layout.order.end());
  return layout;
}

/// The image, the weights and the bias if there is one, in the type that the sums are taken in.
using ConvolutionInputs = std::vector<StageId>;

ConvolutionInputs convolutionInputs(Builder& b) {
  ConvolutionInputs inputs{b.widenedStage(b.stageOf(0)), b.widenedStage(b.stageOf(1))};
  if (b.has(2)) inputs.push_back(b.widenedStage(b.stageOf(2)));
  return inputs;
}

Expr weightAt(const Builder& b, StageId weights, const Index& outer, const Index& inner,
              const std::vector<Variable>& taps) {
  Point point{outer, inner};
  point.append_range(taps);
  return b.load(weights, point);
}

/// Gives the sums their shape and their bias, and offers the whole to a library.
void finishConvolution(Builder& b, const ConvolutionInputs& inputs, StageId sums, const std::vector<Window>& windows,
                       bool transposed) {
  kernel::Convolution convolution{.transposed = transposed, .groups = groupsOf(b)};
  for (const Window& w : windows) {
    convolution.strides.push_back(w.stride);
    convolution.dilations.push_back(w.dilation);
    convolution.padsBefore.push_back(fixed(w.padBefore));
    convolution.padsAfter.push_back(fixed(w.padAfter));
  }
  sums = b.reshaped(sums, b.resultExtents());
  const Point at = b.axes();
  const StageId output = b.has(2) ? b.stage(b.resultExtents(), b.load(sums, at) + b.load(inputs[2], {at[1]})) : sums;
  b.result(output);
  if (b.load(output, at)->type == ElementType::Float32 && elementCount(b.extents(0)) > 0)
    b.addHeavyOp({convolution, inputs, {output}});
}

void lowerConv(Builder& b) {
  const std::vector<Window> windows = slidingWindows(b, kernelOf(b));
  const SumLayout layout = sumLayoutOf(b);
  const ConvolutionInputs inputs = convolutionInputs(b);
  const Extents weights = b.extents(1);
  Taps taps = tapsAround(b, windows, layout.spatial);
  const Variable channel = b.counter(weights[1]);
  const Expr w =
      weightAt(b, inputs[1], (layout.group * (weights[0] / groupsOf(b))) + layout.withinGroup, channel, taps.counters);
  const Expr x = paddedLoad(b, inputs[0], b.axes()[0], (layout.group * weights[1]) + channel, taps.positions,
                            kernel::constant(w->type, 0));
  taps.counters.push_back(channel);
  finishConvolution(b, inputs, b.stage(layout.extents, kernel::reduce(Op::Add, taps.counters, x * w), layout.order),
                    windows, false);
}

/// Where the stride is the kernel, each input pixel alone makes a block of the output: [N, M, H, kh, W, kw].
StageId upsampledBlocks(Builder& b, const ConvolutionInputs& inputs, const std::vector<Window>& windows) {
  const Extents input = b.extents(0);
  Extents extents{input[0], b.extents(1)[1]};
  for (std::size_t axis = 0; axis < windows.size(); ++axis)
    extents.append_range(Extents{input[axis + 2], windows[axis].stride});
  const Point at = axesOf(extents);
  const Variable channel = b.counter(input[1]);
  Point x{at[0], channel};
  Point w{channel, at[1]};
  std::vector order{0};
  for (int axis = 2; axis < std::ssize(at); ++axis) {
    (axis % 2 == 0 ? x : w).push_back(at[axis]);
    order.push_back(axis);
  }
  order.push_back(1);
  return b.stage(extents, kernel::reduce(Op::Add, {channel}, b.load(inputs[0], x) * b.load(inputs[1], w)), order);
}

/// The way back from a pixel to the windows that cover it.
struct CoveringTaps {
  CoveringTaps(Builder& b, const std::vector<Window>& windows, std::span<const Index> pixel) {
    for (std::size_t axis = 0; axis < windows.size(); ++axis) {
      const Window& w = windows[axis];
      const Index tap = counters.emplace_back(b.counter(fixed(w.taps)));
      const Index reach = pixel[axis] + fixed(w.padBefore) - (tap * w.dilation);
      positions.push_back(reach / w.stride);
      remainders.push_back(reach % w.stride);
    }
  }

  /// `term` where a window has this tap on the pixel, and 0 where that would take one between two.
  [[nodiscard]] Expr whereOneLands(const Expr& term) const {
    return kernel::guard(remainders, Extents(remainders.size(), 1), term, kernel::constant(term->type, 0));
  }

  std::vector<Variable> counters;
  Point positions;  ///< of the window
  Point remainders;
};

StageId scatteredSums(Builder& b, const ConvolutionInputs& inputs, const std::vector<Window>& windows) {
  const SumLayout layout = sumLayoutOf(b);
  const Extents input = b.extents(0);
  CoveringTaps taps(b, windows, layout.spatial);
  const Variable counter = b.counter(input[1] / groupsOf(b));
  const Index channel = (layout.group * counter.extent) + counter;
  const Expr w = weightAt(b, inputs[1], channel, layout.withinGroup, taps.counters);
  const Expr zero = kernel::constant(w->type, 0);
  const Expr x = taps.whereOneLands(paddedLoad(b, inputs[0], b.axes()[0], channel, taps.positions, zero));
  taps.counters.push_back(counter);
  return b.stage(layout.extents, kernel::reduce(Op::Add, taps.counters, x * w), layout.order);
}

void lowerConvTranspose(Builder& b) {
  const std::vector<Window> windows = transposedWindows(b, kernelOf(b));
  const bool inBlocks = groupsOf(b) == 1 && std::ranges::all_of(windows, [](const Window& w) {
                          return w.taps == w.stride && w.dilation == 1 && w.padBefore == 0 && w.padAfter == 0;
                        });
  const ConvolutionInputs inputs = convolutionInputs(b);
  finishConvolution(b, inputs, (inBlocks ? upsampledBlocks : scatteredSums)(b, inputs, windows), windows, true);
}

/// The windows whose contents the columns are, over an image of these sizes.
std::vector<Window> columnWindows(const Call& call, const Shape& image, const Shape& block) {
  call.require(image.size() == block.size(), "its image has {} axes, but its blocks have {}", image.size(),
               block.size());
  std::vector<Window> windows = kernelWindows(call, block);
  for (std::size_t axis = 0; axis < windows.size(); ++axis) {
    Window& w = windows[axis];
    w.outputSize = ((image[axis] + w.padBefore + w.padAfter - w.span()) / w.stride) + 1;
    call.require(w.outputSize.number().value_or(1) > 0, "its blocks are larger than its padded image");
  }
  return windows;
}

void inferCol2Im(Inference& call) {
  const Shape& columns = call.shape(0, 3);
  const Dims image = call.dims(1);
  const Dims block = call.dims(2);
  if (!image || !block) return;
  Dim blocks = 1;
  for (const Window& w : columnWindows(call, *image, *block)) blocks = blocks * w.outputSize;
  Shape shape{columns[0], columns[1] / productOf(*block)};
  call.requireShape(0, {shape[0], shape[1] * productOf(*block), blocks});
  shape.append_range(*image);
  call.setShape(std::move(shape));
}

/// Each pixel adds up the taps that fall on it.
void lowerCol2Im(Builder& b) {
  const Point at = b.axes();
  const Extents block = b.known(b.numbers(2), "its block shape");
  const std::vector<Window> windows =
      columnWindows(b, shapeOf(b.known(b.numbers(1), "its image shape")), shapeOf(block));
  const CoveringTaps taps(b, windows, std::span(at).subspan(2));
  Extents places;
  places.reserve(windows.size());
  for (const Window& w : windows) places.push_back(fixed(w.outputSize));
  const Index row = (at[1] * elementCount(block)) + kernel::flatten(Point(std::from_range, taps.counters), block);
  const Expr x = widened(b.load(b.stageOf(0), {at[0], row, kernel::flatten(taps.positions, places)}));
  const Expr term = taps.whereOneLands(kernel::guard(taps.positions, places, x, kernel::constant(x->type, 0)));
  b.result(b.stage(b.resultExtents(), kernel::reduce(Op::Add, taps.counters, term)));
}

}  // namespace

Operators convolutionOperators() {
  return {
      {.name = "Conv", .infer = inferConv, .lower = lowerConv, .macs = convolutionMacs},
      {.name = "ConvTranspose",
       .infer = inferConvTranspose,
       .lower = lowerConvTranspose,
       .macs = [](const Inference& call) { return productOf(call.shape(0)) * productOf(call.shape(1), 1); }},
      {.name = "Col2Im", .infer = inferCol2Im, .lower = lowerCol2Im, .shaping = {1, 2}},
  };
}

}  // namespace fusescope::ops
