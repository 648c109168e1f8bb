// Operators that combine the elements along some axes.

#include <algorithm>

#include "model/numeric.h"
#include "model/ops/computation.h"
#include "model/ops/extremes.h"

namespace fusescope::ops {
namespace {

using kernel::cast;

/// For each axis, whether it is reduced. Absent if the axes are not known yet.
std::optional<std::vector<bool>> reducedAxes(const Call& call) {
  const bool keepsAll = call.flag("noop_with_empty_axes");
  auto axes = call.numbers("axes", 1);
  if (!axes && productOf(call.shape(1)) == 0) axes.emplace();
  if (!axes) return std::nullopt;
  return axes->empty() ? std::vector(call.rank(0), !keepsAll) : call.axisMask(*axes, call.rank(0));
}

void setReducedShape(Inference& call, const std::vector<bool>& mask) {
  const bool keepsAxes = call.flag("keepdims", true);
  Shape shape;
  for (std::size_t axis = 0; axis < mask.size(); ++axis) {
    if (!mask[axis] || keepsAxes) shape.push_back(mask[axis] ? Dim(1) : call.shape(0)[axis]);
  }
  call.setShape(std::move(shape));
}

void inferReduction(Inference& call) {
  if (const auto mask = reducedAxes(call)) {
    setReducedShape(call, *mask);
  } else if (call.flag("keepdims", true)) {
    call.setShape(Shape(call.rank(0)));
  }
}

/// finish(combine(prepare(x)), count)
struct Reduction {
  Op combine = Op::Add;
  Expr (*prepare)(const Expr&) = nullptr;
  Expr (*finish)(const Expr& total, double count) = nullptr;
};

void lowerReduction(Builder& b, const std::vector<bool>& mask, const Reduction& reduction) {
  const Extents extents = b.extents(0);
  const StageId total = b.reduced(reduction.combine, extents, mask, [&](const Point& at) {
    const Expr x = widened(b.input(0, at));
    return reduction.prepare ? reduction.prepare(x) : x;
  });
  if (!reduction.finish) {
    b.result(total);
    return;
  }
  double count = 1;
  for (std::size_t axis = 0; axis < mask.size(); ++axis) count *= mask[axis] ? static_cast<double>(extents[axis]) : 1;
  const Extents kept = b.extentsOf(total);
  b.result(b.stage(kept, cast(b.element(0), reduction.finish(b.load(total, axesOf(kept)), count))));
}

Operator alongAxes(std::string_view name, const Reduction& reduction, Dims (*follow)(const Inference&) = nullptr) {
  return {.name = name,
          .infer = inferReduction,
          .lower = [reduction](Builder& b) { lowerReduction(b, b.known(reducedAxes(b), "its axes"), reduction); },
          .shaping = {1},
          .follow = follow};
}

std::vector<bool> spatialAxes(const Call& call) {
  call.require(call.rank(0) >= 2, "its input has no channel axis");
  std::vector<bool> mask(call.rank(0), true);
  mask[0] = mask[1] = false;
  return mask;
}

void inferGlobalPool(Inference& call) { setReducedShape(call, spatialAxes(call)); }

Operator globalPool(std::string_view name, const Reduction& reduction) {
  return {.name = name, .infer = inferGlobalPool, .lower = [=](Builder& b) {
            lowerReduction(b, spatialAxes(b), reduction);
          }};
}

void lowerGlobalLpPool(Builder& b) {
  requireFloats(b);
  const auto p = static_cast<double>(b.integer("p", 2));
  const auto raised = [](const Expr& x, double power) { return apply(Op::Pow, x, kernel::constant(x->type, power)); };
  const StageId sum = b.reduced(Op::Add, b.extents(0), spatialAxes(b),
                                [&](const Point& at) { return raised(apply(Op::Abs, widened(b.input(0, at))), p); });
  b.result(raised(b.load(sum, b.axes()), 1 / p));
}

Expr asReal(const Expr& x) { return isFloat(x->type) ? x : cast(ElementType::Float64, x); }
Expr squared(const Expr& x) { return x * x; }
Expr averaged(const Expr& total, double count) { return total / count; }

Dims followProduct(const Inference& call) {
  const Dims factors = call.dims(0);
  return factors && call.resultCount() == 1 ? Dims(Shape{productOf(*factors)}) : std::nullopt;
}

/// The greatest element is taken out first so that exp cannot overflow, unless it is infinite.
void lowerLogSumExp(Builder& b) {
  const std::vector<bool> mask = b.known(reducedAxes(b), "its axes");
  const auto x = [&](const Point& at) { return asReal(widened(b.input(0, at))); };
  const StageId greatest = b.reduced(Op::Max, b.extents(0), mask, x);
  const auto shift = [&](const Point& at) {
    const Expr top = b.loadBroadcast(greatest, at);
    return kernel::select(isNan(top - top), kernel::constant(top->type, 0), top);  // NOLINT(misc-redundant-expression)
  };
  const StageId sum =
      b.reduced(Op::Add, b.extents(0), mask, [&](const Point& at) { return apply(Op::Exp, x(at) - shift(at)); });
  const Point at = axesOf(b.extentsOf(sum));
  b.result(b.stage(b.extentsOf(sum), apply(Op::Log, b.load(sum, at)) + shift(at)));
}

Operator argument(std::string_view name, Op extreme) {
  const auto lower = [extreme](Builder& b) {
    b.result(positionOfExtreme(b, b.stageOf(0), b.axis(b.integer("axis", 0), b.rank(0)), extreme,
                               b.flag("select_last_index")));
  };
  return {
      .name = name,
      .infer = [](Inference& call) { setReducedShape(call, call.axisMask({call.integer("axis", 0)}, call.rank(0))); },
      .lower = lower,
      .element = givesInt64};
}

/// Before opset 13, the axes from `axis` on count as one.
void lowerHardmax(Builder& b) {
  const int axis = b.axis(b.integer("axis", b.opset() < 13 ? 1 : -1), b.rank(0));
  Extents extents = b.extents(0);
  if (b.opset() < 13) {
    extents[axis] = elementCount(Extents(extents.begin() + axis, extents.end()));
    extents.resize(axis + 1);
  }
  const StageId best = positionOfExtreme(b, b.reshaped(b.stageOf(0), extents), axis, Op::Max, false);
  const Point at = axesOf(extents);
  b.result(b.stage(extents, apply(Op::Equal, kernel::position(at[axis]), b.loadBroadcast(best, at))));
}

int cumulativeAxis(const Call& call) {
  const Extents listed = call.numbers(1).value_or(Extents());
  call.require(listed.size() == 1, "it takes one axis");
  return call.axis(listed[0], call.rank(0));
}

/// Each element adds up all those before it anew.
void lowerCumulative(Builder& b, Op combine) {
  const int axis = cumulativeAxis(b);
  const std::int64_t extent = b.extents(0)[axis];
  const Variable source = b.counter(extent);
  Point at = b.axes();
  const Index distance = ((at[axis] - source) * (b.flag("reverse") ? -1 : 1)) - (b.flag("exclusive") ? 1 : 0);
  at[axis] = source;
  const Expr x = widened(b.input(0, at));
  const Expr term = kernel::guard({distance}, {extent}, x, kernel::identityOf(combine, x->type));
  b.result(b.stage(b.extents(0), kernel::reduce(combine, {source}, term)));
}

/// Whether that would take longer than a break between kernels.
bool accumulatesFar(const Call& call) {
  constexpr std::int64_t mostTerms = 1 << 16;
  const auto extents = call.has(0) ? call.value(0).type.extents() : std::nullopt;
  return !extents || extents->empty() || elementCount({elementCount(*extents), std::ranges::max(*extents)}) > mostTerms;
}

Tensor runningTotals(const Computation& call, Op combine) {
  const Tensor x = convertedTo(widened(kernel::constant(call.element(0), 0))->type, call.tensor(0));
  const AroundAxis around(x.extents(), cumulativeAxis(call));
  const std::int64_t width = byteSize(x.type());
  const std::int64_t lag = call.flag("exclusive") ? 1 : 0;
  const bool backwards = call.flag("reverse");
  const std::byte* terms = x.bytes().data();
  return Tensor::filled(x.type(), x.extents(), [&](std::span<std::byte> totals) {
    for (std::int64_t before = 0; !totals.empty() && before < around.outer; ++before) {
      const auto at = [&](std::int64_t step) {
        return around.offset(before, backwards ? around.length - 1 - step : step) * width;
      };
      for (std::int64_t i = 0; i < around.inner; ++i) setReal(x.type(), &totals[at(0)], i, combine == Op::Mul ? 1 : 0);
      for (std::int64_t step = lag; step < around.length; ++step) {
        std::copy_n(terms + at(step - lag), around.inner * width, &totals[at(step)]);
        if (step > 0) combineRun(combine, x.type(), &totals[at(step)], &totals[at(step - 1)], around.inner);
      }
    }
  });
}

Operator cumulative(std::string_view name, Op combine) {
  return computedBy(
      [combine](const Computation& call) {
        return std::vector{convertedTo(call.element(0), runningTotals(call, combine))};
      },
      {.name = name,
       .infer = sameShapeAsInput,
       .lower = [combine](Builder& b) { lowerCumulative(b, combine); },
       .shaping = {1},
       .prefersHost = accumulatesFar});
}

}  // namespace

StageId positionOfExtreme(Builder& b, StageId x, int axis, Op extreme, bool takesLast) {
  const Extents extents = b.extentsOf(x);
  const std::vector<bool> mask = b.axisMask({axis}, static_cast<int>(extents.size()));
  const StageId best = b.reduced(extreme, extents, mask, [&](const Point& at) { return b.load(x, at); });
  return b.reduced(takesLast ? Op::Max : Op::Min, extents, mask, [&](const Point& at) {
    const Expr value = b.load(x, at);
    const Expr isBest = apply(Op::Or, apply(Op::Equal, value, b.loadBroadcast(best, at)), isNan(value));
    return kernel::select(isBest, kernel::position(at[axis]), kernel::position(takesLast ? 0 : extents[axis]));
  });
}

Operators reductionOperators() {
  using X = const Expr&;
  return {
      alongAxes("ReduceSum", {}),
      alongAxes("ReduceProd", {.combine = Op::Mul}, followProduct),
      alongAxes("ReduceMin", {.combine = Op::Min}),
      alongAxes("ReduceMax", {.combine = Op::Max}),
      alongAxes("ReduceMean", {.finish = averaged}),
      alongAxes("ReduceSumSquare", {.prepare = squared}),
      alongAxes("ReduceL1", {.prepare = [](X x) { return apply(Op::Abs, x); }}),
      alongAxes("ReduceL2", {.prepare = squared, .finish = [](X sum, double) { return apply(Op::Sqrt, asReal(sum)); }}),
      alongAxes("ReduceLogSum", {.finish = [](X sum, double) { return apply(Op::Log, asReal(sum)); }}),
      {.name = "ReduceLogSumExp", .infer = inferReduction, .lower = lowerLogSumExp, .shaping = {1}},
      globalPool("GlobalAveragePool", {.finish = averaged}),
      globalPool("GlobalMaxPool", {.combine = Op::Max}),
      {.name = "GlobalLpPool", .infer = inferGlobalPool, .lower = lowerGlobalLpPool},
      argument("ArgMin", Op::Min),
      argument("ArgMax", Op::Max),
      {.name = "Hardmax", .infer = sameShapeAsInput, .lower = lowerHardmax},
      cumulative("CumSum", Op::Add),
      cumulative("CumProd", Op::Mul),
  };
}

}  // namespace fusescope::ops
