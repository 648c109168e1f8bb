#include "model/ops/quantized.h"

#include <algorithm>

#include "model/narrow.h"
#include "model/numeric.h"
#include "model/ops/codes.h"
#include "model/ops/composition.h"

namespace fusescope::ops {
namespace {

using kernel::cast;

/// A float32 holds every integer up to this, so a sum of integers that stays within it is exact in any order.
constexpr std::int64_t exactInSingle = std::int64_t{1} << 24U;

kernel::Interval valuesOfType(ElementType type) {
  const std::int64_t count = std::int64_t{1} << bitsOf(type);
  return wrappedTo(type, -1) < 0 ? kernel::Interval{-count / 2, (count / 2) - 1} : kernel::Interval{0, count - 1};
}

/// Products of integers get the quick float32 kernels: the depth is cut into runs whose sums are exact, and those are
/// added as int32. `sumOver` gives the stage for a start and a count. Each place of the depth has `terms` products.
StageId exactSum(Builder& b, std::int64_t depth, std::int64_t terms, std::int64_t largestProduct,
                 const std::function<StageId(std::int64_t, std::int64_t)>& sumOver) {
  constexpr std::int64_t wholeVectors = 16;
  std::int64_t longest = std::max<std::int64_t>(exactInSingle / std::max<std::int64_t>(largestProduct * terms, 1), 1);
  if (longest > wholeVectors) longest -= longest % wholeVectors;
  const std::int64_t runs = std::max<std::int64_t>(kernel::ceilDiv(depth, longest), 1);
  const std::int64_t length = std::min(kernel::roundUp(kernel::ceilDiv(depth, runs), wholeVectors), longest);
  StageId total = none;
  for (std::int64_t start = 0; start < depth || total == none; start += length) {
    const StageId run = sumOver(start, std::min(length, depth - start));
    total = mappedStage(b, run, [&](const Expr& sum, const Point& at) {
      return total == none ? cast(ElementType::Int32, sum) : b.load(total, at) + cast(ElementType::Int32, sum);
    });
  }
  return total;
}

}  // namespace

Expr realInput(Builder& builder, std::size_t slot, const Point& point) {
  if (!builder.has(slot)) return kernel::constant(ElementType::Float32, 0);
  return cast(ElementType::Float32, decodedInput(builder, slot, point));
}

Expr parameterAt(Builder& builder, std::size_t slot, const Point& point, int axis) {
  Builder& b = builder;
  if (!b.has(slot)) return realInput(b, slot, {});
  const Extents extents = b.extents(slot);
  if (elementCount(extents) == 1) return realInput(b, slot, Point(extents.size()));
  const int rank = static_cast<int>(point.size());
  b.require(b.rank(slot) <= rank, "'{}' must have one element", b.value(slot).name);
  const Point under = extents.size() == 1 ? Point{point[b.axis(axis, rank)]} : broadcastPoint(point, extents);
  for (std::size_t i = 0; i < under.size(); ++i) {
    b.require(under[i].range().last + 1 == extents[i], "'{}' has the shape {}, which does not fit its tensor",
              b.value(slot).name, toString(extents));
  }
  return realInput(b, slot, under);
}

Expr quantizedElement(ElementType type, const Expr& steps, const Expr& zeroPoint, bool saturates) {
  if (isNarrowFloat(type)) return encoded(type, steps + zeroPoint, {.saturates = saturates});
  if (!isNumeric(type) || isFloat(type) || type == ElementType::Bool || bitsOf(type) > 32)
    throw badInput("cannot quantize to {}", nameOf(type));
  const ElementType exact = bitsOf(type) > 16 ? ElementType::Float64 : ElementType::Float32;
  const kernel::Interval range = valuesOfType(type);
  const Expr level = cast(exact, apply(Op::Round, steps)) + cast(exact, zeroPoint);
  return encoded(type, minOf(maxOf(level, static_cast<double>(range.first)), static_cast<double>(range.last)));
}

DynamicRange quantizedDynamically(Builder& builder, StageId x) {
  Builder& b = builder;
  const Extents extents = b.extentsOf(x);
  // Along rows first, which the threads can share.
  std::vector<bool> rows(extents.size());
  if (!rows.empty()) rows.back() = true;
  const auto extreme = [&](Op combine) {
    const StageId ofRows = b.reduced(combine, extents, rows, [&](const Point& at) { return b.load(x, at); });
    const StageId ofAll = b.reduced(combine, b.extentsOf(ofRows), std::vector(extents.size(), true),
                                    [&](const Point& at) { return b.load(ofRows, at); });
    return apply(combine, b.load(ofAll, Point(extents.size())), kernel::constant(ElementType::Float32, 0));
  };
  const Expr least = extreme(Op::Min);
  const Expr greatest = extreme(Op::Max);
  const Expr one = kernel::constant(ElementType::Float32, 1);
  DynamicRange range;
  range.scale =
      b.load(b.stage({}, kernel::select(apply(Op::Equal, least, greatest), one, (greatest - least) / 255)), {});
  const Expr zeroPoint = cast(ElementType::UInt8, apply(Op::Round, minOf(maxOf(-least / range.scale, 0), 255)));
  range.zeroPoint = cast(ElementType::Float32, b.load(b.stage({}, zeroPoint), {}));
  range.elements = mappedStage(b, x, [&](const Expr& element, const Point& /*at*/) {
    return quantizedElement(ElementType::UInt8, element / range.scale, range.zeroPoint);
  });
  return range;
}

Centred centredInput(Builder& builder, std::size_t slot, std::size_t zeroSlot, int axis) {
  Builder& b = builder;
  const ElementType type = b.element(slot);
  b.require(type == ElementType::Int8 || type == ElementType::UInt8, "it takes int8 and uint8, not {}", nameOf(type));
  b.require(!b.has(zeroSlot) || b.element(zeroSlot) == type, "a zero point is not of its tensor's type");
  const Point at = axesOf(b.extents(slot));
  const Expr element = cast(ElementType::Float32, b.load(b.stageOf(slot), at));
  Centred centred{b.stage(b.extents(slot), element - parameterAt(b, zeroSlot, at, axis))};
  if (const auto zeros = b.has(zeroSlot) ? b.numbers(zeroSlot) : Extents{0}; zeros && !zeros->empty()) {
    const kernel::Interval range = valuesOfType(type);
    centred.reach = std::max(range.last - std::ranges::min(*zeros), std::ranges::max(*zeros) - range.first);
  }
  return centred;
}

Centred centredInput(Builder& builder, const DynamicRange& range) {
  return {mappedStage(builder, range.elements, [&](const Expr& element, const Point& /*at*/) {
    return cast(ElementType::Float32, element) - range.zeroPoint;
  })};
}

StageId integerProduct(Builder& builder, Centred a, Centred b) {
  const int leftAxis = static_cast<int>(builder.extentsOf(a.stage).size()) - 1;
  const int rightAxis = std::max(static_cast<int>(builder.extentsOf(b.stage).size()) - 2, 0);
  const std::int64_t depth = builder.extentsOf(a.stage).back();
  return exactSum(builder, depth, 1, a.reach * b.reach, [&](std::int64_t start, std::int64_t count) {
    return compose(builder, "MatMul",
                   {slicedStage(builder, a.stage, leftAxis, start, count),
                    slicedStage(builder, b.stage, rightAxis, start, count)});
  });
}

StageId integerConvolution(Builder& builder, Centred x, Centred weights) {
  Builder& b = builder;
  const Extents kernel = b.extentsOf(weights.stage);
  const std::int64_t perGroup = kernel[1];
  const std::int64_t taps = elementCount(Extents(kernel.begin() + 2, kernel.end()));
  if (x.reach * weights.reach * taps > exactInSingle) {  // even one channel is too much
    const auto doubled = [](const Expr& element, const Point& /*at*/) { return cast(ElementType::Float64, element); };
    x.stage = mappedStage(b, x.stage, doubled);
    weights.stage = mappedStage(b, weights.stage, doubled);
  }
  return exactSum(b, perGroup, taps, x.reach * weights.reach, [&](std::int64_t start, std::int64_t count) {
    if (count == perGroup) return delegate(b, "Conv", {x.stage, weights.stage});
    Extents extents = b.extentsOf(x.stage);
    extents[1] = extents[1] / perGroup * count;
    Point at = axesOf(extents);
    at[1] = ((at[1] / count) * perGroup) + start + (at[1] % count);
    const StageId channels = b.stage(extents, b.load(x.stage, at));
    return delegate(b, "Conv", {channels, slicedStage(b, weights.stage, 1, start, count)});
  });
}

}  // namespace fusescope::ops
