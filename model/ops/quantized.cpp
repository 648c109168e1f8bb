#include "model/ops/quantized.h"

#include "model/narrow.h"
#include "model/numeric.h"
#include "model/ops/codes.h"
#include "model/ops/composition.h"

namespace fusescope::ops {
namespace {

using kernel::cast;

kernel::Interval valuesOfType(ElementType type) {
  const std::int64_t count = std::int64_t{1} << bitsOf(type);
  return wrappedTo(type, -1) < 0 ? kernel::Interval{-count / 2, (count / 2) - 1} : kernel::Interval{0, count - 1};
}

/// An element less its zero point, which is a float32 that was made from an integer.
Expr centred(const Expr& element, const Expr& zeroPoint) {
  const Expr zero = zeroPoint->op == Op::Cast ? cast(ElementType::Int32, zeroPoint->operands[0])
                                              : kernel::constant(ElementType::Int32, zeroPoint->real);
  return cast(ElementType::Int32, element) - zero;
}

}  // namespace

Expr realInput(Builder& builder, std::size_t slot, const Point& point) {
  if (!builder.has(slot)) return kernel::constant(ElementType::Float32, 0);
  return cast(ElementType::Float32, decodedInput(builder, slot, point));
}

Expr realParameter(Builder& builder, std::size_t slot, const Point& point) {
  const Tensor* list = builder.has(slot) ? builder.value(slot).constant() : nullptr;
  if (!list || list->size() == 0 || isAnyFloat(list->type())) return realInput(builder, slot, point);
  const std::byte* elements = list->bytes().data();
  const std::int64_t first = integerAt(list->type(), elements, 0);
  for (std::int64_t i = 1, count = list->size(); i < count; ++i) {
    if (integerAt(list->type(), elements, i) != first) return realInput(builder, slot, point);
  }
  return kernel::integerConstant(ElementType::Float32, first);
}

Expr parameterAt(Builder& builder, std::size_t slot, const Point& point, int axis) {
  Builder& b = builder;
  if (!b.has(slot)) return realInput(b, slot, {});
  const Extents extents = b.extents(slot);
  if (elementCount(extents) == 1) return realParameter(b, slot, Point(extents.size()));
  const int rank = static_cast<int>(point.size());
  b.require(b.rank(slot) <= rank, "'{}' must have one element", b.value(slot).name);
  const Point under = extents.size() == 1 ? Point{point[b.axis(axis, rank)]} : broadcastPoint(point, extents);
  for (std::size_t i = 0; i < under.size(); ++i) {
    b.require(under[i].range().last + 1 == extents[i], "'{}' has the shape {}, which does not fit its tensor",
              b.value(slot).name, toString(extents));
  }
  return realParameter(b, slot, under);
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
  range.zeroPoint = b.load(b.stage({}, zeroPoint), {});
  range.elements = mappedStage(b, x, [&](const Expr& element, const Point& /*at*/) {
    return quantizedElement(ElementType::UInt8, element / range.scale, cast(ElementType::Float32, range.zeroPoint));
  });
  return range;
}

StageId centredInput(Builder& builder, std::size_t slot, std::size_t zeroSlot, int axis) {
  Builder& b = builder;
  const ElementType type = b.element(slot);
  b.require(type == ElementType::Int8 || type == ElementType::UInt8, "it takes int8 and uint8, not {}", nameOf(type));
  b.require(!b.has(zeroSlot) || b.element(zeroSlot) == type, "a zero point is not of its tensor's type");
  return mappedStage(b, b.stageOf(slot), [&](const Expr& element, const Point& at) {
    return centred(element, parameterAt(b, zeroSlot, at, axis));
  });
}

StageId centredInput(Builder& builder, const DynamicRange& range) {
  return mappedStage(builder, range.elements, [&](const Expr& element, const Point& /*at*/) {
    return centred(element, cast(ElementType::Float32, range.zeroPoint));
  });
}

StageId integerProduct(Builder& builder, StageId a, StageId b) { return compose(builder, "MatMul", {a, b}); }

StageId integerConvolution(Builder& builder, StageId x, StageId weights) {
  return delegate(builder, "Conv", {x, weights});
}

}  // namespace fusescope::ops
