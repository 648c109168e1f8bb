// Operators that cut tensors, join them and pad them.

#include <algorithm>
#include <limits>
#include <numeric>

#include "model/ops/operator.h"

namespace fusescope::ops {
namespace {

/// The positions first, first + step, ... of one axis.
struct Cut {
  Dim first = 0;
  Dim count;
  std::int64_t step = 1;
};

/// A start or an end, counted from the front and not yet clamped.
Dim fromFront(const Dim& bound, const Dim& size) {
  // What exporters write for "to the end", and no named size reaches.
  constexpr std::int64_t far = std::numeric_limits<std::int32_t>::max();
  if (!size.number() && bound.isAtLeast(far)) return size;
  if (!size.number() && Dim(-far).isAtLeast(bound)) return -1;
  if (bound.isAtLeast(0)) return bound;
  return Dim(-1).isAtLeast(bound) ? size + bound : Dim();
}

Cut cutOf(const Dim& size, const Dim& start, const Dim& end, std::int64_t step) {
  Dim first = Dim::max(fromFront(start, size), 0);
  Dim last = fromFront(end, size);
  if (step < 0) {
    first = Dim::min(first, size - 1);
    last = Dim::min(Dim::max(last, -1), size - 1);
    return {first, Dim::max(((first - last - 1) / -step) + 1, 0), step};
  }
  // A table that is cut to a named size, such as the positions of a sequence, is meant to be long enough.
  const auto table = size.number();
  last = table && !last.number() ? Dim::capped(last, *table) : Dim::min(Dim::max(last, 0), size);
  return {first, Dim::max(((last - first - 1) / step) + 1, 0), step};
}

/// One for each axis of the input.
std::vector<Cut> cutsOf(const Call& call) {
  std::vector<Cut> cuts;
  const auto starts = call.dims("starts", 1);
  const auto ends = call.dims("ends", 2);
  auto axes = call.numbers("axes", 3);
  auto steps = call.numbers("steps", 4);
  if (!starts || !ends || !axes || !steps) return std::vector<Cut>(call.rank(0));
  if (axes->empty()) {
    axes->resize(starts->size());
    std::ranges::iota(*axes, 0);
  }
  if (steps->empty()) steps->assign(starts->size(), 1);
  call.require(ends->size() == starts->size() && axes->size() == starts->size() && steps->size() == starts->size(),
               "its starts, ends, axes and steps differ in number");
  for (const Dim& size : call.shape(0)) cuts.push_back({.count = size});
  for (std::size_t i = 0; i < starts->size(); ++i) {
    const int axis = call.axis((*axes)[i], call.rank(0));
    const std::int64_t step = std::max((*steps)[i], -std::numeric_limits<std::int64_t>::max());
    call.require(step != 0, "a step is 0");
    cuts[axis] = cutOf(call.shape(0)[axis], (*starts)[i], (*ends)[i], step);
  }
  return cuts;
}

void inferSlice(Inference& call) {
  Shape shape;
  for (const Cut& cut : cutsOf(call)) shape.push_back(cut.count);
  call.setShape(std::move(shape));
}

void lowerSlice(Builder& b) {
  Point at = b.axes();
  std::ranges::transform(at, cutsOf(b), at.begin(), [&](const Index& index, const Cut& cut) {
    return (index * cut.step) + b.known(cut.first.number(), "its starts");
  });
  b.result(b.input(0, at));
}

Dims followSlice(const Inference& call) {
  const Dims source = call.rank(0) == 1 ? call.dims(0) : std::nullopt;
  if (!source) return std::nullopt;
  const Cut cut = cutsOf(call)[0];
  const auto first = cut.first.number();
  if (!first) return std::nullopt;
  std::vector<Dim> dims;
  for (std::int64_t i = 0; i < cut.count.number().value_or(0); ++i) dims.push_back(source->at(*first + (i * cut.step)));
  return dims;
}

int splitAxis(const Call& call) { return call.axis(call.integer("axis", 0), call.rank(0)); }

/// Without sizes the parts are equal, except that from opset 18 the last may be shorter.
void inferSplit(Inference& call) {
  const int axis = splitAxis(call);
  const Dim whole = call.shape(0)[axis];
  const std::int64_t count = std::ssize(call.node().outputs);
  std::vector<Dim> sizes = call.dims("split", 1).value_or(Shape(count));
  if (sizes.empty()) {
    call.require(call.integer("num_outputs", count) == count, "'num_outputs' is not its number of outputs");
    sizes.assign(count, (whole + (count - 1)) / count);
    if (call.opset() >= 18) sizes.back() = whole - (sizes.back() * (count - 1));
  }
  call.require(std::ssize(sizes) == count, "it has {} sizes for {} outputs", sizes.size(), count);
  std::ignore =
      call.unified(std::ranges::fold_left(sizes, Dim(0), std::plus()), whole, "the sum of the parts and the axis");
  for (std::size_t slot = 0; slot < sizes.size(); ++slot) {
    Shape shape = call.shape(0);
    shape[axis] = sizes[slot];
    call.setShape(std::move(shape), slot);
  }
}

void lowerSplit(Builder& b) {
  const int axis = splitAxis(b);
  std::int64_t start = 0;
  for (std::size_t slot = 0; slot < b.node().outputs.size(); ++slot) {
    Point at = b.axes(slot);
    at[axis] = at[axis] + start;
    b.result(b.input(0, at), slot);
    start += b.resultExtents(slot)[axis];
  }
}

int concatAxis(const Call& call) {
  return call.axis(call.opset() < 4 ? call.integer("axis", 1) : call.integer("axis"), call.rank(0));
}

void inferConcat(Inference& call) {
  Shape shape = call.shape(0);
  const int along = concatAxis(call);
  for (std::size_t slot = 1; slot < call.inputCount(); ++slot) {
    const Shape& part = call.shape(slot, call.rank(0));
    for (int axis = 0; axis < call.rank(0); ++axis) {
      shape[axis] =
          axis == along ? shape[axis] + part[axis] : call.unified(shape[axis], part[axis], "the parts' other sizes");
    }
  }
  call.setShape(std::move(shape));
}

void lowerConcat(Builder& b) {
  std::vector<StageId> parts;
  parts.reserve(b.inputCount());
  for (std::size_t slot = 0; slot < b.inputCount(); ++slot) parts.push_back(b.stageOf(slot));
  b.result(b.concatenated(parts, concatAxis(b)));
}

Dims followConcat(const Inference& call) {
  if (concatAxis(call) != 0) return std::nullopt;
  std::vector<Dim> dims;
  for (std::size_t slot = 0; slot < call.inputCount(); ++slot) {
    const Dims part = call.dims(slot);
    if (!part) return std::nullopt;
    dims.append_range(*part);
  }
  return dims;
}

/// What is added before each axis, and then what is added after each. A negative amount crops.
std::vector<Dim> padsOf(const Call& call) {
  const std::size_t rank = call.rank(0);
  const auto listed = call.dims("pads", 1);
  auto axes = call.has(3) ? call.numbers(3) : Extents(rank);
  if (!listed || !axes) return Shape(2 * rank);
  if (!call.has(3)) std::ranges::iota(*axes, 0);
  call.require(listed->size() == 2 * axes->size(), "it has {} pads for {} axes", listed->size(), axes->size());
  Shape pads(2 * rank, 0);
  for (std::size_t i = 0; i < axes->size(); ++i) {
    const int axis = call.axis((*axes)[i], call.rank(0));
    pads[axis] = (*listed)[i];
    pads[rank + axis] = (*listed)[axes->size() + i];
  }
  return pads;
}

void inferPad(Inference& call) {
  Shape shape = call.shape(0);
  const Shape pads = padsOf(call);
  for (std::size_t axis = 0; axis < shape.size(); ++axis)
    shape[axis] = shape[axis] + pads[axis] + pads[shape.size() + axis];
  call.setShape(std::move(shape));
}

/// Brings an index that may lie outside [0, extent) back in, in one of Pad's modes.
Index foldedIn(const Index& index, std::int64_t extent, std::string_view mode) {
  if (const kernel::Interval range = index.range(); range.first >= 0 && range.last < extent) return index;
  if (mode == "wrap" || extent == 1) return index % extent;
  const auto last = static_cast<double>(extent - 1);
  if (mode == "edge") return Index::fromData(minOf(maxOf(kernel::position(index), 0), last), extent);
  const Expr phase = kernel::position(index % (2 * (extent - 1)));
  return Index::fromData(apply(Op::Min, phase, (2 * last) - phase), extent);
}

void lowerPad(Builder& b) {
  const Extents pads = b.known(numbersOf(padsOf(b)), "its pads");
  const Extents extents = b.extents(0);
  const std::string mode = b.text("mode", "constant");
  b.require(mode == "constant" || mode == "edge" || mode == "reflect" || mode == "wrap", "there is no mode '{}'", mode);
  Point at = b.axes();
  for (std::size_t axis = 0; axis < at.size(); ++axis) {
    at[axis] = at[axis] - pads[axis];
    if (mode == "constant") continue;
    // What is cropped is gone before the rest is mirrored or repeated.
    const std::int64_t start = std::max<std::int64_t>(-pads[axis], 0);
    const std::int64_t kept = extents[axis] - start + std::min<std::int64_t>(pads[at.size() + axis], 0);
    b.require(kept > 0, "it has nothing to repeat along axis {}", axis);
    at[axis] = foldedIn(at[axis] - start, kept, mode) + start;
  }
  const Expr inside = b.input(0, at);
  const Expr filler = b.has(2) ? b.scalar(2) : kernel::constant(b.element(0), b.real("value", 0));
  b.result(mode == "constant" ? kernel::guard(at, extents, inside, filler) : inside);
}

void lowerTrilu(Builder& b) {
  b.require(b.rank(0) >= 2, "it takes matrices");
  const Point at = b.axes();
  const Expr diagonal = kernel::position(at[at.size() - 1] - at[at.size() - 2]);
  const Expr k = b.has(1) ? b.scalar(1) : kernel::constant(ElementType::Int64, 0);
  const Expr kept = b.flag("upper", true) ? apply(Op::LessEqual, k, diagonal) : apply(Op::LessEqual, diagonal, k);
  b.result(kernel::select(kept, b.input(0, at), kernel::constant(b.element(0), 0)));
}

}  // namespace

Operators slicingOperators() {
  return {
      {.name = "Slice", .infer = inferSlice, .lower = lowerSlice, .shaping = {1, 2, 3, 4}, .follow = followSlice},
      {.name = "Split", .infer = inferSplit, .lower = lowerSplit, .shaping = {1}},
      {.name = "Concat", .infer = inferConcat, .lower = lowerConcat, .follow = followConcat},
      {.name = "Pad", .infer = inferPad, .lower = lowerPad, .shaping = {1, 3}, .harmless = {"value"}},
      {.name = "Trilu", .infer = sameShapeAsInput, .lower = lowerTrilu},
  };
}

}  // namespace fusescope::ops
