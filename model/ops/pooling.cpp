// Pools over sliding windows.

#include <algorithm>

#include "model/numeric.h"
#include "model/ops/operator.h"
#include "model/ops/window.h"

namespace fusescope::ops {
namespace {

std::vector<Window> poolWindows(const Call& call) {
  return slidingWindows(call, shapeOf(call.integers("kernel_shape")));
}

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
  const Expr x = paddedInput(b, at[0], at[1], taps.positions, kernel::identityOf(combine, type));
  return b.stage(b.resultExtents(), kernel::reduce(combine, taps.counters, prepare(x)));
}

ElementType sumType(const Call& call) {
  requireFloats(call);
  return widened(kernel::constant(call.element(0), 0))->type;
}

/// For each output position along an axis, how many of its taps lie in [first, end).
std::vector<double> tapsWithin(const Window& w, std::int64_t first, std::int64_t end) {
  std::vector<double> counts(fixed(w.outputSize));
  for (std::int64_t i = 0; i < std::ssize(counts); ++i) {
    const std::int64_t start = (i * w.stride) - fixed(w.padBefore);
    const auto tapsBefore = [&](std::int64_t limit) {
      return std::clamp<std::int64_t>(kernel::ceilDiv(limit - start, w.dilation), 0, fixed(w.taps));
    };
    counts[i] = static_cast<double>(tapsBefore(end) - tapsBefore(first));
  }
  return counts;
}

/// The divisor is a product over the axes, each a number or, where windows overhang, a small table.
void lowerAveragePool(Builder& b) {
  const ElementType type = sumType(b);
  const StageId sum = pooled(b, Op::Add, type);
  const bool countsPadding = b.flag("count_include_pad");
  const Point at = b.axes();
  double uniform = 1;
  Expr varying;
  std::size_t axis = 2;
  for (const Window& w : poolWindows(b)) {
    const std::int64_t size = b.extents(0)[axis];
    const auto counts =
        countsPadding ? tapsWithin(w, -fixed(w.padBefore), size + fixed(w.padAfter)) : tapsWithin(w, 0, size);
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
      {.name = "MaxPool",
       .infer = inferPool,
       .lower = [](Builder& b) { b.result(pooled(b, Op::Max, b.element(0))); },
       .harmless = {"storage_order"},
       .note = "Without the output of indices"},
      {.name = "AveragePool", .infer = inferPool, .lower = lowerAveragePool},
      {.name = "LpPool", .infer = inferPool, .lower = lowerLpPool},
  };
}

}  // namespace fusescope::ops
