// Scatters. A stage only ever reads, so each element of the result searches the updates for those aimed at it.

#include "model/ops/operator.h"

namespace fusescope::ops {
namespace {

/// The updates that could land on a point of the result, numbered from 0.
struct Candidates {
  std::int64_t count = 0;
  /// The result's extents, with 1 on each axis that `lands` does not depend on.
  Extents searched;
  std::function<Expr(const Point&, const Index&)> lands;
  std::function<Expr(const Point&, const Index&)> update;
};

Expr aimsAt(Builder& b, const Point& place, const Index& position, std::int64_t extent) {
  b.require(isSignedInteger(b.element(1)), "its indices are {}", nameOf(b.element(1)));
  return apply(Op::Equal, kernel::position(wrappedIndex(b.input(1, place), extent)), kernel::position(position));
}

/// Of several updates of one element, the last wins.
Expr overwritten(Builder& b, const Candidates& candidates) {
  const Variable k = b.counter(candidates.count);
  const Expr found =
      kernel::select(candidates.lands(axesOf(candidates.searched), k), kernel::position(k), kernel::position(-1));
  const Point at = b.axes();
  const Expr last = b.loadBroadcast(b.stage(candidates.searched, kernel::reduce(Op::Max, {k}, found)), at);
  const Expr update = candidates.update(at, Index::fromData(maxOf(last, 0), candidates.count));
  return kernel::select(apply(Op::Less, last, kernel::position(0)), b.input(0, at), update);
}

Expr accumulated(Builder& b, const Candidates& candidates, Op combine) {
  const Variable k = b.counter(candidates.count);
  const Point at = b.axes();
  const Expr lands = candidates.lands(at, k);
  const Expr term = kernel::select(lands, candidates.update(at, k), kernel::identityOf(combine, b.element(0)));
  const StageId total = b.stage(b.resultExtents(), kernel::reduce(combine, {k}, term));
  return apply(combine, b.input(0, at), b.load(total, at));
}

void lowerScatter(Builder& b, const Candidates& candidates) {
  static const std::map<std::string, Op> reductions{
      {"add", Op::Add}, {"mul", Op::Mul}, {"min", Op::Min}, {"max", Op::Max}};
  const std::string reduction = b.text("reduction", "none");
  b.require(reduction == "none" || reductions.contains(reduction), "there is no reduction '{}'", reduction);
  if (elementCount(b.extents(2)) == 0) {
    b.result(b.stageOf(0));
  } else {
    b.result(reduction == "none" ? overwritten(b, candidates) : accumulated(b, candidates, reductions.at(reduction)));
  }
}

/// The last axis of the indices holds coordinates along the first axes of the data.
void inferScatterNd(Inference& call) {
  Shape updates = call.shape(1);
  call.require(!updates.empty(), "its indices are a scalar");
  if (const auto depth = updates.back().number()) {
    call.require(*depth <= call.rank(0), "its indices have {} coordinates, which is too many", *depth);
    updates.pop_back();
    updates.insert(updates.end(), call.shape(0).begin() + *depth, call.shape(0).end());
    call.requireShape(2, updates);
  }
  sameShapeAsInput(call);
}

void lowerScatterNd(Builder& b) {
  Extents list = b.extents(1);
  const std::int64_t depth = list.back();
  list.pop_back();
  Candidates candidates{.count = elementCount(list), .searched = b.resultExtents()};
  std::fill(candidates.searched.begin() + depth, candidates.searched.end(), 1);
  candidates.lands = [&](const Point& at, const Index& k) {
    Expr all = kernel::constant(ElementType::Bool, 1);
    for (std::int64_t axis = 0; axis < depth; ++axis) {
      Point place = kernel::unflatten(k, list);
      place.emplace_back(axis);
      all = apply(Op::And, all, aimsAt(b, place, at[axis], b.extents(0)[axis]));
    }
    return all;
  };
  candidates.update = [&](const Point& at, const Index& k) {
    Point place = kernel::unflatten(k, list);
    place.insert(place.end(), at.begin() + depth, at.end());
    return b.input(2, place);
  };
  lowerScatter(b, candidates);
}

void inferScatterElements(Inference& call) {
  call.requireShape(2, call.shape(1, call.rank(0)));
  sameShapeAsInput(call);
}

/// The indices may be shorter than the data on the other axes.
void lowerScatterElements(Builder& b) {
  const int axis = b.axis(b.integer("axis", 0), b.rank(0));
  const auto within = [&](Point at, const Index& k, const Element& inside, ElementType type) {
    at[axis] = k;
    return kernel::guard(at, b.extents(1), inside(at), kernel::constant(type, 0));
  };
  Candidates candidates{.count = b.extents(1)[axis], .searched = b.resultExtents()};
  candidates.lands = [&](const Point& at, const Index& k) {
    return within(
        at, k, [&](const Point& place) { return aimsAt(b, place, at[axis], b.extents(0)[axis]); }, ElementType::Bool);
  };
  candidates.update = [&](const Point& at, const Index& k) {
    return within(at, k, [&](const Point& place) { return b.input(2, place); }, b.element(2));
  };
  lowerScatter(b, candidates);
}

}  // namespace

Operators scatterOperators() {
  constexpr std::string_view note = "Takes time in proportion to the places times the updates that could land on each";
  return {
      {.name = "ScatterND", .infer = inferScatterNd, .lower = lowerScatterNd, .note = note},
      {.name = "ScatterElements", .infer = inferScatterElements, .lower = lowerScatterElements, .note = note},
      {.name = "Scatter", .infer = inferScatterElements, .lower = lowerScatterElements, .note = note},
  };
}

}  // namespace fusescope::ops
