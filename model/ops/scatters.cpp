// Scatters. A stage only ever reads, so each element of the result searches the updates for those aimed at it. Where
// there are too many for that, the host writes them in turn.

#include <algorithm>

#include "model/ops/computation.h"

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

/// Absent where updates overwrite.
std::optional<Op> scatterReduction(const Call& call) {
  static const std::map<std::string, Op> reductions{
      {"add", Op::Add}, {"mul", Op::Mul}, {"min", Op::Min}, {"max", Op::Max}};
  const std::string reduction = call.text("reduction", "none");
  call.require(reduction == "none" || reductions.contains(reduction), "there is no reduction '{}'", reduction);
  return reduction == "none" ? std::nullopt : std::optional(reductions.at(reduction));
}

void lowerScatter(Builder& b, const Candidates& candidates) {
  const std::optional<Op> combine = scatterReduction(b);
  if (elementCount(b.extents(2)) == 0) {
    b.result(b.stageOf(0));
  } else {
    b.result(combine ? accumulated(b, candidates, *combine) : overwritten(b, candidates));
  }
}

/// Whether searching would take longer than a break between kernels. There are never more candidates than indices.
bool searchesFar(const Call& call) {
  constexpr std::int64_t mostTests = 1 << 16;
  const auto countOf = [&](std::size_t slot) {
    const auto extents = call.has(slot) ? call.value(slot).type.extents() : std::nullopt;
    return extents ? elementCount(*extents) : mostTests + 1;
  };
  return elementCount({countOf(0), countOf(1)}) > mostTests;
}

std::int64_t checkedPlace(const Call& call, std::int64_t index, std::int64_t extent) {
  call.require(index >= -extent && index < extent, "index {} is outside an axis of size {}", index, extent);
  return index < 0 ? index + extent : index;
}

/// The data, with the updates written in runs of `count` elements at these offsets.
Tensor withUpdatesAt(const Computation& call, const Extents& offsets, std::int64_t count) {
  const Tensor& data = call.tensor(0);
  call.require(call.element(2) == data.type(), "it mixes {} and {}", nameOf(data.type()), nameOf(call.element(2)));
  const std::optional<Op> combine = scatterReduction(call);
  const std::int64_t width = byteSize(data.type());
  return Tensor::filled(data.type(), data.extents(), [&](std::span<std::byte> result) {
    std::ranges::copy(data.bytes(), result.begin());
    const std::byte* update = call.tensor(2).bytes().data();
    for (const std::int64_t offset : offsets) {
      if (combine) {
        combineRun(*combine, data.type(), result.data() + (offset * width), update, count);
      } else {
        std::copy_n(update, count * width, result.data() + (offset * width));
      }
      update += count * width;
    }
  });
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

std::vector<Tensor> computeScatterNd(const Computation& call) {
  const Extents& extents = call.extents(0);
  const Extents strides = rowMajorStrides(extents);
  const Extents indices = call.tensor(1).toIntegers();
  Extents list = call.extents(1);
  const std::int64_t depth = list.back();
  list.pop_back();
  Extents offsets(elementCount(list));
  auto index = indices.begin();
  for (std::int64_t& offset : offsets) {
    for (std::int64_t axis = 0; axis < depth; ++axis)
      offset += checkedPlace(call, *index++, extents[axis]) * strides[axis];
  }
  return {withUpdatesAt(call, offsets, elementCount(Extents(extents.begin() + depth, extents.end())))};
}

int scatterAxis(const Call& call) { return call.axis(call.integer("axis", 0), call.rank(0)); }

void inferScatterElements(Inference& call) {
  call.requireShape(2, call.shape(1, call.rank(0)));
  for (int axis = 0; axis < call.rank(0); ++axis) {
    const auto size = call.shape(0)[axis].number();
    call.require(axis == scatterAxis(call) || !size || call.shape(1)[axis].number().value_or(0) <= *size,
                 "its indices are longer than its data on axis {}", axis);
  }
  sameShapeAsInput(call);
}

/// The indices may be shorter than the data on the other axes.
void lowerScatterElements(Builder& b) {
  const int axis = scatterAxis(b);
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

std::vector<Tensor> computeScatterElements(const Computation& call) {
  const int along = scatterAxis(call);
  const std::int64_t extent = call.extents(0)[along];
  const Extents& list = call.extents(1);
  Extents strides = rowMajorStrides(call.extents(0));
  const std::int64_t strideAlong = std::exchange(strides[along], 0);
  Extents offsets = call.tensor(1).toIntegers();
  Extents point(list.size());
  for (std::int64_t& offset : offsets) {
    offset = checkedPlace(call, offset, extent) * strideAlong;
    for (std::size_t axis = 0; axis < point.size(); ++axis) offset += point[axis] * strides[axis];
    for (std::size_t axis = point.size(); axis > 0 && ++point[axis - 1] == list[axis - 1]; --axis) point[axis - 1] = 0;
  }
  return {withUpdatesAt(call, offsets, 1)};
}

Operator scatterOfElements(std::string_view name) {
  return computedBy(
      computeScatterElements,
      {.name = name, .infer = inferScatterElements, .lower = lowerScatterElements, .prefersHost = searchesFar});
}

int cacheAxis(const Call& call) {
  const int axis = call.axis(call.integer("axis", -2), call.rank(0));
  call.require(axis != 0, "it cannot write along the batch axis");
  return axis;
}

void inferTensorScatter(Inference& call) {
  Shape update = call.shape(0);
  const int axis = cacheAxis(call);
  const auto room = update[axis].number();
  update[axis] = call.shape(1, call.rank(0))[axis];
  call.requireShape(1, update);
  call.require(!room || update[axis].number().value_or(0) <= *room, "its update is longer than its cache");
  if (call.has(2)) call.requireShape(2, {update[0]});
  sameShapeAsInput(call);
}

/// Each member of the batch has one stretch of the cache replaced, so nothing is searched for.
void lowerTensorScatter(Builder& b) {
  const std::string mode = b.text("mode", "linear");
  b.require(mode == "linear" || mode == "circular", "there is no mode '{}'", mode);
  const int axis = cacheAxis(b);
  const std::int64_t room = b.extents(0)[axis];
  const std::int64_t length = b.extents(1)[axis];
  const Point at = b.axes();
  const Expr start = b.has(2) ? kernel::cast(ElementType::Int64, b.input(2, {at[0]})) : kernel::position(0);
  Point inUpdate = at;
  inUpdate[axis] = mode == "linear"
                       ? at[axis] - Index::fromData(start, room - length + 1)
                       : (at[axis] - wrappedIndex(apply(Op::Rem, start, kernel::position(room)), room)) % room;
  b.result(kernel::guard({inUpdate[axis]}, {length}, b.load(b.stageOf(1), inUpdate), b.load(b.stageOf(0), at)));
}

}  // namespace

Operators scatterOperators() {
  return {
      computedBy(computeScatterNd,
                 {.name = "ScatterND", .infer = inferScatterNd, .lower = lowerScatterNd, .prefersHost = searchesFar}),
      scatterOfElements("ScatterElements"),
      scatterOfElements("Scatter"),
      {.name = "TensorScatter", .infer = inferTensorScatter, .lower = lowerTensorScatter},
  };
}

}  // namespace fusescope::ops
