// Operators that sort or pick elements by their values. They run on the host.

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <limits>
#include <numeric>

#include "model/ops/computation.h"

namespace fusescope::ops {
namespace {

Tensor listOf(const Extents& values) { return Tensor::ofIntegers({std::ssize(values)}, values); }

Extents firstIntegers(std::int64_t count) {
  Extents integers(count);
  std::ranges::iota(integers, 0);
  return integers;
}

/// NaN comes after all numbers, and the two zeros are equal.
std::int64_t sortKeyOf(double value) {
  if (std::isnan(value)) return std::numeric_limits<std::int64_t>::max();
  const auto magnitude = std::bit_cast<std::int64_t>(std::abs(value));
  return value < 0 ? -magnitude : magnitude;
}

/// For numbers of any type, integers that compare as they do.
Extents sortKeysOf(const Tensor& tensor) {
  Extents keys(tensor.size());
  if (tensor.type() == ElementType::Float32) {
    std::ranges::transform(tensor.as<float>(), keys.begin(), sortKeyOf);
  } else if (isFloat(tensor.type())) {
    std::ranges::transform(tensor.toDoubles(), keys.begin(), sortKeyOf);
  } else {
    const std::uint64_t flip = tensor.type() == ElementType::UInt64 ? std::uint64_t{1} << 63U : 0;
    std::ranges::transform(tensor.toIntegers(), keys.begin(), [&](std::uint64_t bits) { return bits ^ flip; });
  }
  return keys;
}

/// The offsets of the elements that are not zero or false.
Extents offsetsOfTrue(const Tensor& tensor) {
  Extents offsets;
  const auto collect = [&]<class T>(std::span<const T> elements) {
    for (std::int64_t i = 0; i < std::ssize(elements); ++i) {
      if (elements[i] != T()) offsets.push_back(i);
    }
  };
  if (tensor.type() == ElementType::Bool) {
    collect(tensor.bytes());
  } else {
    collect(std::span<const double>(tensor.toDoubles()));
  }
  return offsets;
}

/// A scalar counts as a list of one, as in ONNX Runtime.
void inferNonZero(Inference& call) { call.setShape({std::max(call.rank(0), 1), Dim()}); }

std::vector<Tensor> computeNonZero(const Computation& call) {
  const Extents extents = call.rank(0) == 0 ? Extents{1} : call.extents(0);
  const Extents strides = rowMajorStrides(extents);
  const Extents offsets = offsetsOfTrue(call.tensor(0));
  Extents coordinates;
  coordinates.reserve(extents.size() * offsets.size());
  for (std::size_t axis = 0; axis < extents.size(); ++axis) {
    for (const std::int64_t offset : offsets) coordinates.push_back(offset / strides[axis] % extents[axis]);
  }
  return {Tensor::ofIntegers({std::ssize(extents), std::ssize(offsets)}, coordinates)};
}

/// Without an axis, Compress and Unique work on all the elements as one list.
std::optional<int> optionalAxis(const Call& call) {
  const auto* axis = call.find<std::int64_t>("axis");
  return axis ? std::optional(call.axis(*axis, call.rank(0))) : std::nullopt;
}

void inferSomeSlices(Inference& call) {
  const auto axis = optionalAxis(call);
  Shape shape = axis ? call.shape(0) : Shape(1);
  shape[axis.value_or(0)] = Dim();
  call.setShape(std::move(shape));
}

Tensor slicedInput(const Computation& call) {
  return optionalAxis(call) ? call.tensor(0) : call.tensor(0).reshaped({call.tensor(0).size()});
}

std::vector<Tensor> computeCompress(const Computation& call) {
  const Tensor x = slicedInput(call);
  const int axis = optionalAxis(call).value_or(0);
  Extents places = offsetsOfTrue(call.tensor(1));
  std::erase_if(places, [&](std::int64_t place) { return place >= x.extents()[axis]; });
  return {pickedAlong(x, axis, places)};
}

void inferUnique(Inference& call) {
  inferSomeSlices(call);
  for (const std::size_t slot : {1, 2, 3}) call.setType({ElementType::Int64, Shape(1)}, slot);
  const auto axis = optionalAxis(call);
  call.setShape({axis ? call.shape(0)[*axis] : productOf(call.shape(0))}, 2);
}

/// The places along an axis, in groups of equal slices. Both the groups and their members ascend.
std::vector<Extents> equalSlices(const Tensor& x, int axis) {
  const AroundAxis around(x.extents(), axis);
  const Extents keys = sortKeysOf(x);
  const auto precedes = [&](std::int64_t a, std::int64_t b) {
    for (std::int64_t before = 0; before < around.outer; ++before) {
      for (std::int64_t after = 0; after < around.inner; ++after) {
        const auto order = keys[around.offset(before, a, after)] <=> keys[around.offset(before, b, after)];
        if (std::is_neq(order)) return std::is_lt(order);
      }
    }
    return false;
  };
  Extents places = firstIntegers(around.length);
  std::ranges::stable_sort(places, precedes);
  std::vector<Extents> groups;
  for (const std::int64_t place : places) {
    if (groups.empty() || precedes(groups.back().front(), place)) groups.emplace_back();
    groups.back().push_back(place);
  }
  return groups;
}

std::vector<Tensor> computeUnique(const Computation& call) {
  const Tensor x = slicedInput(call);
  const int axis = optionalAxis(call).value_or(0);
  std::vector<Extents> groups = equalSlices(x, axis);
  if (!call.flag("sorted", true)) std::ranges::sort(groups);
  Extents firsts;
  Extents counts;
  Extents groupOf(x.extents()[axis]);
  for (const Extents& group : groups) {
    for (const std::int64_t place : group) groupOf[place] = std::ssize(firsts);
    firsts.push_back(group.front());
    counts.push_back(std::ssize(group));
  }
  return {pickedAlong(x, axis, firsts), listOf(firsts), listOf(groupOf), listOf(counts)};
}

int topAxis(const Call& call) { return call.axis(call.integer("axis", -1), call.rank(0)); }

/// How many to keep is an attribute before opset 10.
void inferTopK(Inference& call) {
  Shape shape = call.shape(0);
  const Dim k = call.has(1) ? scalarSize(call, 1) : Dim(call.integer("k"));
  Dim& length = shape[topAxis(call)];
  call.require(!length.number() || !k.isAtLeast(length + 1), "it keeps {} of only {}", k.toString(), length.toString());
  length = k;
  call.setShape(shape);
  call.setType({ElementType::Int64, shape}, 1);
}

/// Of equal elements, the earlier comes first.
std::vector<Tensor> computeTopK(const Computation& call) {
  const Extents extents = call.resultExtents();
  const AroundAxis from(call.extents(0), topAxis(call));
  const AroundAxis to(extents, topAxis(call));
  const bool largest = call.flag("largest", true);
  const Extents keys = sortKeysOf(call.tensor(0));
  Extents places(elementCount(extents));
  Extents offsets(places.size());
  std::vector<std::pair<std::int64_t, std::int64_t>> row(from.length);
  for (std::int64_t line = 0; line < from.outer * from.inner; ++line) {
    const std::int64_t before = line / from.inner;
    const std::int64_t after = line % from.inner;
    for (std::int64_t i = 0; i < from.length; ++i) {
      const std::int64_t key = keys[from.offset(before, i, after)];
      row[i] = {largest ? -1 - key : key, i};
    }
    std::ranges::partial_sort(row, row.begin() + to.length);
    for (std::int64_t i = 0; i < to.length; ++i) {
      places[to.offset(before, i, after)] = row[i].second;
      offsets[to.offset(before, i, after)] = from.offset(before, row[i].second, after);
    }
  }
  return {pickedRuns(call.tensor(0), extents, offsets, 1), Tensor::ofIntegers(extents, places)};
}

/// Its least and its greatest coordinate on each of two axes.
struct DetectionBox {
  std::array<float, 2> low{};
  std::array<float, 2> high{};

  DetectionBox(std::span<const float> numbers, bool isCentreAndSize) {
    for (const std::size_t axis : {0, 1}) {
      const float a = numbers[axis];
      const float b = numbers[axis + 2];
      low[axis] = isCentreAndSize ? a - (b / 2) : std::min(a, b);
      high[axis] = isCentreAndSize ? a + (b / 2) : std::max(a, b);
    }
  }
  [[nodiscard]] float area() const { return (high[0] - low[0]) * (high[1] - low[1]); }
  /// The area of the intersection over that of the union.
  [[nodiscard]] float overlap(const DetectionBox& other) const {
    const auto side = [&](std::size_t axis) {
      return std::max(std::min(high[axis], other.high[axis]) - std::max(low[axis], other.low[axis]), 0.0F);
    };
    const float common = side(0) * side(1);
    return common > 0 ? common / (area() + other.area() - common) : 0;
  }
};

void inferSuppression(Inference& call) {
  const Shape& scores = call.shape(1, 3);
  call.requireShape(0, {scores[0], scores[2], 4});
  call.setShape({Dim(), 3});
}

/// The boxes of one class that no better one overlaps too much, best first.
Extents survivingBoxes(const Computation& call, std::span<const float> boxes, std::span<const float> scores) {
  const auto setting = [&](std::size_t slot, double otherwise) {
    return call.has(slot) ? call.scalar(slot) : otherwise;
  };
  const double most = setting(2, 0);
  const double allowedOverlap = setting(3, 0);
  const double threshold = setting(4, -std::numeric_limits<double>::infinity());
  const bool isCentreAndSize = call.flag("center_point_box");
  std::vector<std::pair<float, std::int64_t>> candidates;
  for (std::int64_t i = 0; i < std::ssize(scores); ++i) {
    if (scores[i] > threshold) candidates.emplace_back(-scores[i], i);
  }
  std::ranges::sort(candidates);
  std::vector<DetectionBox> kept;
  Extents places;
  for (const auto& [rank, place] : candidates) {
    if (static_cast<double>(kept.size()) >= most) break;
    const DetectionBox box(boxes.subspan(place * 4, 4), isCentreAndSize);
    if (std::ranges::any_of(kept, [&](const DetectionBox& better) { return box.overlap(better) > allowedOverlap; }))
      continue;
    kept.push_back(box);
    places.push_back(place);
  }
  return places;
}

std::vector<Tensor> computeSuppression(const Computation& call) {
  const Tensor boxes = convertedTo(ElementType::Float32, call.tensor(0));
  const Tensor scores = convertedTo(ElementType::Float32, call.tensor(1));
  const AroundAxis classes(scores.extents(), 1);
  const std::int64_t count = classes.inner;
  Extents selected;
  for (std::int64_t image = 0; image < classes.outer; ++image) {
    for (std::int64_t label = 0; label < classes.length; ++label) {
      for (const std::int64_t box : survivingBoxes(call, boxes.as<float>().subspan(image * count * 4, count * 4),
                                                   scores.as<float>().subspan(classes.offset(image, label), count))) {
        selected.insert(selected.end(), {image, label, box});
      }
    }
  }
  return {Tensor::ofIntegers({std::ssize(selected) / 3, 3}, selected)};
}

}  // namespace

Operators selectionOperators() {
  return {
      computedBy(computeNonZero, {.name = "NonZero", .infer = inferNonZero, .element = givesInt64}),
      computedBy(computeCompress, {.name = "Compress", .infer = inferSomeSlices}),
      computedBy(computeUnique, {.name = "Unique", .infer = inferUnique}),
      computedBy(computeTopK, {.name = "TopK", .infer = inferTopK}),
      computedBy(computeSuppression, {.name = "NonMaxSuppression", .infer = inferSuppression, .element = givesInt64}),
  };
}

}  // namespace fusescope::ops
