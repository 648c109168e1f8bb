// Operators that read an image between its pixels, at places that come from the data: GridSample and DeformConv.

#include "model/ops/operator.h"
#include "model/ops/window.h"

namespace fusescope::ops {
namespace {

enum class Interpolation : std::uint8_t { Nearest = 1, Linear = 2, Cubic = 4 };  // by their numbers of taps
enum class Outside : std::uint8_t { Zero, Border, MirroredAtCentres, MirroredAtEdges };

/// Interpolates the first input at a set of places. Which pixels count for each place, and how much, is worked out
/// once for all the channels.
class Sampler {
 public:
  Sampler(Builder& b, Extents places, Interpolation interpolation, Outside outside)
      : m_builder(b), m_extents(std::move(places)), m_interpolation(interpolation), m_outside(outside) {
    m_extents.insert(m_extents.begin(), std::to_underlying(interpolation));
    b.require(elementCount(b.extents(0)) > 0, "its input is empty");
  }

  /// Takes the coordinates along the next spatial axis, in pixels.
  void addAxis(const Element& coordinateAt) {
    const Point at = axesOf(m_extents);
    const Expr x = coordinateAt(Point(at.begin() + 1, at.end()));
    const auto last = static_cast<double>(m_builder.extents(0)[2 + m_axes.size()] - 1);
    const Expr tap = kernel::cast(x->type, kernel::position(at[0] - (m_interpolation == Interpolation::Cubic ? 1 : 0)));
    const Expr pixel = apply(m_interpolation == Interpolation::Nearest ? Op::Round : Op::Floor, x) + tap;
    const Expr inside = minOf(maxOf(mirrored(pixel, last), 0), last);
    Expr weight = weightAt(apply(Op::Abs, x - pixel));
    if (m_outside == Outside::Zero)
      weight = kernel::select(apply(Op::Equal, pixel, inside), weight, kernel::constant(x->type, 0));
    // A float may round `last` up, so it is applied again.
    const StageId pixels = m_builder.stage(m_extents, minOf(kernel::cast(ElementType::Int64, inside), last));
    m_axes.push_back({pixels, m_builder.stage(m_extents, weight)});
  }

  [[nodiscard]] Expr operator()(const Index& image, const Index& channel, Point place) const {
    Builder& b = m_builder;
    Point source{image, channel};
    std::vector<Variable> taps;
    Expr weight;
    place.insert(place.begin(), Index());
    for (const Axis& axis : m_axes) {
      place[0] = taps.emplace_back(b.counter(m_extents[0]));
      source.push_back(Index::fromData(b.load(axis.pixels, place), b.extents(0)[source.size()]));
      weight = weight ? weight * b.load(axis.weights, place) : b.load(axis.weights, place);
    }
    // A pixel that does not count may be infinite.
    const Expr zero = kernel::constant(weight->type, 0);
    const Expr share = kernel::cast(weight->type, b.load(b.stageOf(0), source)) * weight;
    return kernel::reduce(Op::Add, taps, kernel::select(apply(Op::Equal, weight, zero), zero, share));
  }

 private:
  /// Both are [taps, places...].
  struct Axis {
    StageId pixels;
    StageId weights;
  };

  [[nodiscard]] Expr mirrored(const Expr& pixel, double last) const {
    if (m_outside == Outside::Zero || m_outside == Outside::Border || last == 0) return pixel;
    const bool repeatsEdge = m_outside == Outside::MirroredAtEdges;
    const double period = 2 * (repeatsEdge ? last + 1 : last);
    const Expr phase = pixel - (apply(Op::Floor, pixel / period) * period);
    return apply(Op::Min, phase, (repeatsEdge ? period - 1 : period) - phase);
  }

  [[nodiscard]] Expr weightAt(const Expr& distance) const {
    const Expr one = kernel::constant(distance->type, 1);
    if (m_interpolation != Interpolation::Cubic) return m_interpolation == Interpolation::Linear ? 1 - distance : one;
    constexpr double a = -0.75;
    return kernel::select(apply(Op::LessEqual, distance, one),
                          (((distance * (a + 2)) - (a + 3)) * distance * distance) + 1,
                          (distance - 1) * (distance - 2) * (distance - 2) * a);
  }

  Builder& m_builder;
  Extents m_extents;
  Interpolation m_interpolation;
  Outside m_outside;
  std::vector<Axis> m_axes;
};

/// The modes lost their "bi" at opset 20.
Interpolation interpolationOf(const Call& call) {
  const std::string mode = call.text("mode", "linear");
  if (mode == "linear" || mode == "bilinear") return Interpolation::Linear;
  if (mode == "cubic" || mode == "bicubic") return Interpolation::Cubic;
  call.require(mode == "nearest", "there is no mode '{}'", mode);
  return Interpolation::Nearest;
}

Outside outsideOf(const Call& call) {
  const std::string mode = call.text("padding_mode", "zeros");
  if (mode == "reflection") return call.flag("align_corners") ? Outside::MirroredAtCentres : Outside::MirroredAtEdges;
  call.require(mode == "zeros" || mode == "border", "there is no padding mode '{}'", mode);
  return mode == "zeros" ? Outside::Zero : Outside::Border;
}

void inferGridSample(Inference& call) {
  call.require(call.rank(0) >= 3, "its input has only {} axes", call.rank(0));
  Shape shape = call.shape(1, call.rank(0));
  call.require(!differ(shape.back(), call.rank(0) - 2), "its grid does not have a coordinate for each spatial axis");
  shape.pop_back();
  shape[0] = call.unified(shape[0], call.shape(0)[0], "the batch sizes");
  shape.insert(shape.begin() + 1, call.shape(0)[1]);
  call.setShape(std::move(shape));
}

/// The grid runs from -1 to 1 across the image, and lists the innermost axis first.
void lowerGridSample(Builder& b) {
  b.require(isFloat(b.element(1)), "its grid is {}", nameOf(b.element(1)));
  Extents places = b.extents(1);
  places.pop_back();
  Sampler sampler(b, places, interpolationOf(b), outsideOf(b));
  for (int axis = 2; axis < b.rank(0); ++axis) {
    const auto size = static_cast<double>(b.extents(0)[axis]);
    sampler.addAxis([&](Point at) {
      at.emplace_back(b.rank(0) - 1 - axis);
      Expr x = widened(b.input(1, at));
      if (byteSize(b.element(0)) == 8) x = kernel::cast(ElementType::Float64, x);
      return b.flag("align_corners") ? (x + 1) * 0.5 * (size - 1) : (((x + 1) * size) - 1) * 0.5;
    });
  }
  Point place = b.axes();
  place.erase(place.begin() + 1);
  b.result(b.stage(b.resultExtents(), sampler(place[0], b.axes()[1], place)));
}

// DeformConv's inputs after the image and the weights.
constexpr std::size_t offsetsSlot = 2;
constexpr std::size_t deformBiasSlot = 3;
constexpr std::size_t modulationSlot = 4;

std::vector<Window> deformedWindows(const Call& call) {
  const Shape& weights = call.shape(1, call.rank(0));
  call.require(weights.size() >= 3, "its weights have only {} axes", weights.size());
  return slidingWindows(call, Shape(weights.begin() + 2, weights.end()));
}

void inferDeformConv(Inference& call) {
  const std::vector<Window> windows = deformedWindows(call);
  const Shape& weights = call.shape(1);
  const Dim& channels = call.shape(0)[1];
  const std::int64_t groups = call.integer("group", 1);
  const std::int64_t offsetGroups = call.integer("offset_group", 1);
  call.require(groups > 0 && !differ(channels, weights[1] * groups) && mayDivide(groups, weights[0]),
               "its channels and weights do not form {} groups", groups);
  call.require(offsetGroups > 0 && mayDivide(offsetGroups, channels), "its channels do not form {} groups of offsets",
               offsetGroups);
  const Dim taps = productOf(weights, 2) * offsetGroups;
  call.requireShape(offsetsSlot, windowedShape(call, taps * std::ssize(windows), windows));
  if (call.has(deformBiasSlot)) call.requireShape(deformBiasSlot, {weights[0]});
  if (call.has(modulationSlot)) call.requireShape(modulationSlot, windowedShape(call, taps, windows));
  call.setShape(windowedShape(call, weights[0], windows));
}

/// What each tap sees of each channel: [image, channel, tap, output...].
StageId deformedColumns(Builder& b) {
  const std::vector<Window> windows = deformedWindows(b);
  const Extents weights = b.extents(1);
  const Extents kernelExtents(weights.begin() + 2, weights.end());
  const std::int64_t taps = elementCount(kernelExtents);
  const std::int64_t offsetGroups = b.integer("offset_group", 1);
  Extents places = b.resultExtents();
  places[1] = offsetGroups * taps;
  Sampler sampler(b, places, Interpolation::Linear, Outside::Zero);
  for (std::int64_t axis = 0; axis < std::ssize(windows); ++axis) {
    sampler.addAxis([&](Point at) {
      const Window& w = windows[axis];
      const Index tap = kernel::unflatten(at[1] % taps, kernelExtents)[axis];
      const Index regular = (at[axis + 2] * w.stride) + (tap * w.dilation) - fixed(w.padBefore);
      at[1] = (at[1] * std::ssize(windows)) + axis;
      const Expr offset = widened(kernel::cast(b.element(0), b.input(offsetsSlot, at)));
      return kernel::cast(offset->type, kernel::position(regular)) + offset;
    });
  }
  Extents extents = b.resultExtents();
  extents[1] = b.extents(0)[1];
  extents.insert(extents.begin() + 2, taps);
  const Point at = axesOf(extents);
  Point place = at;
  place.erase(place.begin() + 2);
  place[1] = (at[1] / (extents[1] / offsetGroups) * taps) + at[2];
  const StageId columns = b.stage(extents, sampler(at[0], at[1], place));
  if (!b.has(modulationSlot)) return columns;
  return b.stage(extents, b.load(columns, at) * widened(b.input(modulationSlot, place)));
}

void lowerDeformConv(Builder& b) {
  requireFloats(b);
  const Extents result = b.resultExtents();
  const std::int64_t groups = b.integer("group", 1);
  const std::int64_t depth = elementCount(b.extents(1)) / result[1];
  const StageId weights = b.reshaped(b.widenedStage(b.stageOf(1)), {1, groups, result[1] / groups, depth});
  const StageId columns =
      b.reshaped(deformedColumns(b), {result[0], groups, depth, elementCount(result) / result[0] / result[1]});
  const StageId sums = b.reshaped(matrixProduct(b, weights, columns), result);
  const Expr sum = b.load(sums, b.axes());
  b.result(b.has(deformBiasSlot) ? sum + widened(b.input(deformBiasSlot, {b.axes()[1]})) : sum);
}

}  // namespace

Operators samplingOperators() {
  return {
      {.name = "GridSample", .infer = inferGridSample, .lower = lowerGridSample},
      {.name = "DeformConv",
       .infer = inferDeformConv,
       .lower = lowerDeformConv,
       .macs = convolutionMacs,
       .harmless = {"kernel_shape"}},
  };
}

}  // namespace fusescope::ops
