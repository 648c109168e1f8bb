// Operators whose indices are the elements of a tensor.

#include "model/ops/operator.h"

namespace fusescope::ops {
namespace {

int gatherAxis(const Call& call) { return call.axis(call.integer("axis", 0), call.rank(0)); }

Index indexAt(Builder& b, const Point& point, std::int64_t extent) {
  b.require(isSignedInteger(b.element(1)), "its indices are {}", nameOf(b.element(1)));
  b.require(extent > 0, "it picks from an empty axis");
  return wrappedIndex(b.input(1, point), extent);
}

void inferGather(Inference& call) {
  Shape shape = call.shape(0);
  const auto axis = shape.begin() + gatherAxis(call);
  shape.insert_range(shape.erase(axis), call.shape(1));
  call.setShape(std::move(shape));
}

void lowerGather(Builder& b) {
  Point at = b.axes();
  const int axis = gatherAxis(b);
  const auto first = at.begin() + axis;
  const Index index = indexAt(b, Point(first, first + b.rank(1)), b.extents(0)[axis]);
  at.insert(at.erase(first, first + b.rank(1)), index);
  b.result(b.load(b.stageOf(0), at));
}

Dims followGather(const Inference& call) {
  const Dims source = call.rank(0) == 1 ? call.dims(0) : std::nullopt;
  const auto indices = source ? call.numbers(1) : std::nullopt;
  if (!source || !indices) return std::nullopt;
  const std::int64_t size = std::ssize(*source);
  std::vector<Dim> dims;
  for (const std::int64_t index : *indices) {
    call.require(index >= -size && index < size, "index {} is outside a list of {}", index, size);
    dims.push_back((*source)[index < 0 ? index + size : index]);
  }
  return dims;
}

void lowerGatherElements(Builder& b) {
  Point at = b.axes();
  const int along = gatherAxis(b);
  for (int axis = 0; axis < b.rank(0); ++axis) {
    b.require(axis == along || b.extents(1)[axis] <= b.extents(0)[axis],
              "its indices are longer than its data on axis {}", axis);
  }
  at[along] = indexAt(b, at, b.extents(0)[along]);
  b.result(b.load(b.stageOf(0), at));
}

/// The last axis of the indices holds coordinates, which follow the batch axes of the data.
void inferGatherNd(Inference& call) {
  const std::int64_t batch = call.integer("batch_dims", 0);
  call.require(batch >= 0 && batch < call.rank(1) && batch <= call.rank(0), "'batch_dims' is {}", batch);
  Shape shape = call.shape(1);
  const auto depth = shape.back().number();
  if (!depth) return;
  call.require(*depth <= call.rank(0) - batch, "its indices have {} coordinates, which is too many", *depth);
  shape.pop_back();
  for (int axis = 0; axis < batch; ++axis)
    shape[axis] = call.unified(shape[axis], call.shape(0)[axis], "the batch sizes");
  shape.insert(shape.end(), call.shape(0).begin() + batch + *depth, call.shape(0).end());
  call.setShape(std::move(shape));
}

void lowerGatherNd(Builder& b) {
  const Point at = b.axes();
  const auto inner = at.begin() + (b.rank(1) - 1);
  Point point(at.begin(), at.begin() + b.integer("batch_dims", 0));
  for (std::int64_t coordinate = 0; coordinate < b.extents(1).back(); ++coordinate) {
    Point place(at.begin(), inner);
    place.emplace_back(coordinate);
    point.push_back(indexAt(b, place, b.extents(0)[point.size()]));
  }
  point.insert(point.end(), inner, at.end());
  b.result(b.load(b.stageOf(0), point));
}

int oneHotAxis(const Call& call) { return call.axis(call.integer("axis", -1), call.rank(0) + 1); }

void inferOneHot(Inference& call) {
  Shape shape = call.shape(0);
  const Shape depth = call.dims(1).value_or(Shape(1));
  call.require(depth.size() == 1, "its depth must be one number");
  call.requireShape(2, {2});
  shape.insert(shape.begin() + oneHotAxis(call), depth[0]);
  call.setShape(std::move(shape));
}

void lowerOneHot(Builder& b) {
  Point at = b.axes();
  const int axis = oneHotAxis(b);
  const Index place = at[axis];
  at.erase(at.begin() + axis);
  const Expr index = kernel::cast(ElementType::Int64, b.input(0, at));
  Expr hot = apply(Op::Equal, index, kernel::position(place));
  if (b.opset() >= 11)
    hot = apply(Op::Or, hot, apply(Op::Equal, index, kernel::position(place - b.resultExtents()[axis])));
  const Expr on = b.input(2, {1});
  b.result(kernel::select(hot, on, b.input(2, {0})));
}

int timeAxis(const Call& call) {
  const std::int64_t time = call.integer("time_axis", 0);
  call.require((time == 0 || time == 1) && call.integer("batch_axis", 1) == 1 - time,
               "its time and batch axes must be 0 and 1, in either order");
  return static_cast<int>(time);
}

void inferReverseSequence(Inference& call) {
  call.require(call.rank(0) >= 2, "its input has only {} axes", call.rank(0));
  call.requireShape(1, {call.shape(0)[1 - timeAxis(call)]});
  sameShapeAsInput(call);
}

void lowerReverseSequence(Builder& b) {
  Point at = b.axes();
  const int axis = timeAxis(b);
  const Expr time = kernel::position(at[axis]);
  const Expr length = kernel::cast(ElementType::Int64, b.input(1, {at[1 - axis]}));
  at[axis] =
      Index::fromData(kernel::select(apply(Op::Less, time, length), length - time - 1, time), b.extents(0)[axis]);
  b.result(b.load(b.stageOf(0), at));
}

}  // namespace

Operators indexingOperators() {
  return {
      {.name = "Gather", .infer = inferGather, .lower = lowerGather, .follow = followGather},
      {.name = "GatherElements",
       .infer = [](Inference& call) { call.setShape(call.shape(1, call.rank(0))); },
       .lower = lowerGatherElements},
      {.name = "GatherND", .infer = inferGatherNd, .lower = lowerGatherNd},
      {.name = "ReverseSequence", .infer = inferReverseSequence, .lower = lowerReverseSequence},
      {.name = "OneHot",
       .infer = inferOneHot,
       .lower = lowerOneHot,
       .shaping = {1},
       .element = [](const Call& call) { return call.element(2); }},
  };
}

}  // namespace fusescope::ops
