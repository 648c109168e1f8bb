// Pools over sliding windows.

#include <algorithm>
#include <ranges>

#include "model/numeric.h"
#include "model/ops/computation.h"
#include "model/ops/window.h"

namespace fusescope::ops {
namespace {

void inferPool(Inference& call) {
  const std::vector<Window> windows = poolWindows(call);
  const Shape shape = windowedShape(call, call.shape(0)[1], windows);
  call.setShape(shape);
  call.setShape(shape, 1);  // MaxPool's indices
  call.setElement(ElementType::Int64, 1);
}

StageId pooled(Builder& b, Op combine, ElementType type,
               const std::function<Expr(const Expr&)>& prepare = std::identity()) {
  const Point at = b.axes();
  const Taps taps = tapsAround(b, poolWindows(b), std::span(at).subspan(2));
  const Expr x = paddedLoad(b, b.stageOf(0), at[0], at[1], taps.positions, kernel::identityOf(combine, type));
  return b.stage(b.resultExtents(), kernel::reduce(combine, taps.counters, prepare(x)));
}

/// Where the first of each window's greatest elements is, counted through the whole input.
Expr placeOfMaximum(Builder& b, StageId greatest) {
  const Point at = b.axes();
  const Extents all = b.extents(0);
  const Extents image(all.begin() + 2, all.end());
  const Taps taps = tapsAround(b, poolWindows(b), std::span(at).subspan(2));
  Point point{at[0], at[1]};
  point.append_range(taps.positions);
  const Expr x = b.load(b.stageOf(0), point);
  const Expr isGreatest = apply(Op::Or, apply(Op::Equal, x, b.load(greatest, at)), isNan(x));
  const Expr nowhere = kernel::position(elementCount(image));
  const Expr candidate = kernel::select(isGreatest, kernel::position(kernel::flatten(taps.positions, image)), nowhere);
  const Expr first = kernel::reduce(Op::Min, taps.counters, kernel::guard(taps.positions, image, candidate, nowhere));
  Expr place = b.load(b.stage(b.resultExtents(), first), at);
  if (b.flag("storage_order")) {  // column-major
    Expr rest = std::exchange(place, kernel::position(0));
    for (const std::int64_t size : image | std::views::reverse) {
      place = (place * kernel::position(size)) + apply(Op::Rem, rest, kernel::position(size));
      rest = rest / kernel::position(size);
    }
  }
  return kernel::position(((at[0] * all[1]) + at[1]) * elementCount(image)) + place;
}

void lowerMaxPool(Builder& b) {
  const StageId greatest = pooled(b, Op::Max, b.element(0));
  b.result(greatest);
  if (b.gives(1)) b.result(placeOfMaximum(b, greatest), 1);
}

void inferMaxUnpool(Inference& call) {
  call.requireShape(1, call.shape(0));
  std::vector<Window> windows = statedWindows(call, shapeOf(call.integers("kernel_shape")));
  for (std::size_t axis = 0; axis < windows.size(); ++axis) {
    Window& w = windows[axis];
    w.outputSize = ((call.shape(0)[axis + 2] - 1) * w.stride) + w.taps - w.padBefore - w.padAfter;
  }
  Shape shape = windowedShape(call, call.shape(0)[1], windows);
  if (call.has(2)) shape = call.dims(2).value_or(Shape(shape.size()));
  call.require(std::ssize(shape) == call.rank(0), "its output shape has {} axes, not {}", shape.size(), call.rank(0));
  call.setShape(std::move(shape));
}

std::vector<Tensor> computeMaxUnpool(const Computation& call) {
  const std::int64_t width = byteSize(call.element(0));
  const std::int64_t count = elementCount(call.resultExtents());
  const std::byte* elements = call.tensor(0).bytes().data();
  const Extents places = call.tensor(1).toIntegers();
  return {Tensor::filled(call.element(0), call.resultExtents(), [&](std::span<std::byte> result) {
    for (std::int64_t i = 0; i < std::ssize(places); ++i) {
      call.require(places[i] >= 0 && places[i] < count, "index {} is outside a result of {} elements", places[i],
                   count);
      std::copy_n(elements + (i * width), width, &result[places[i] * width]);
    }
  })};
}

ElementType sumType(const Call& call) {
  requireFloats(call);
  return widened(kernel::constant(call.element(0), 0))->type;
}

/// The divisor is a product over the axes, each a number or, where windows overhang, a small table.
void lowerAveragePool(Builder& b) {
  const ElementType type = sumType(b);
  const StageId sum = pooled(b, Op::Add, type);
  const Point at = b.axes();
  double uniform = 1;
  Expr varying;
  std::size_t axis = 2;
  for (const Window& w : poolWindows(b)) {
    const auto counts = tapsAveraged(b, w, b.extents(0)[axis]);
    if (std::ranges::min(counts) == std::ranges::max(counts)) {
      uniform *= counts[0];
    } else {
      const Expr count = b.load(b.constantStage(tensorOfReals(type, {std::ssize(counts)}, counts)), {at[axis]});
      varying = varying ? varying * count : count;
    }
    ++axis;
  }
  if (varying && uniform != 1) varying = varying * uniform;
  b.result(b.load(sum, at) / (varying ? varying : kernel::constant(type, uniform)));
}

void lowerLpPool(Builder& b) {
  const ElementType type = sumType(b);
  const auto p = static_cast<double>(b.integer("p", 2));
  const StageId sum = pooled(
      b, Op::Add, type, [&](const Expr& x) { return apply(Op::Pow, apply(Op::Abs, x), kernel::constant(type, p)); });
  b.result(apply(Op::Pow, b.load(sum, b.axes()), kernel::constant(type, 1 / p)));
}

}  // namespace

Operators poolingOperators() {
  return {
      {.name = "MaxPool", .infer = inferPool, .lower = lowerMaxPool, .harmless = {"storage_order"}},
      computedBy(computeMaxUnpool, {.name = "MaxUnpool",
                                    .infer = inferMaxUnpool,
                                    .note = "Indices count through `output_shape`, as in PyTorch and ONNX Runtime"}),
      {.name = "AveragePool", .infer = inferPool, .lower = lowerAveragePool},
      {.name = "LpPool", .infer = inferPool, .lower = lowerLpPool},
  };
}

}  // namespace fusescope::ops
