#include "profiler/accuracy/vision.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <optional>

#include "model/error.h"
#include "model/numeric.h"

namespace fusescope {
namespace {

constexpr double leastBoxScore = 0.25;
constexpr double leastBoxOverlap = 0.5;
constexpr std::size_t mostBoxes = 1000;  // of a picture, by score

/// One axis of a dense tensor, seen as [outer, extent, inner].
struct AxisView {
  std::int64_t extent = 1;
  std::int64_t inner = 1;

  AxisView(const Extents& extents, std::size_t axis) : extent(extents[axis]), inner(rowMajorStrides(extents)[axis]) {}

  /// `item` counts the places on all other axes.
  [[nodiscard]] std::size_t at(std::int64_t item, std::int64_t along) const {
    return ((((item / inner) * extent) + along) * inner) + (item % inner);
  }
  /// Where the item's largest is, from `first` on.
  [[nodiscard]] std::int64_t best(const Reals& tensor, std::int64_t item, std::int64_t first = 0) const {
    for (std::int64_t along = first + 1; along < extent; ++along) {
      if (tensor.values[at(item, along)] > tensor.values[at(item, first)]) first = along;
    }
    return first;
  }
};

/// Of a batch of pictures with a score for each class. Channels are last if that axis is much the shortest.
std::optional<AxisView> classAxisOf(const Reals& mask) {
  const Extents& extents = mask.extents;
  if (!mask.areFloats || extents.size() < 4) return std::nullopt;
  const bool isLast = 4 * extents.back() <= std::min(extents[1], extents[2]);
  const AxisView classes(extents, isLast ? extents.size() - 1 : 1);
  return classes.extent > 1 ? std::optional(classes) : std::nullopt;
}

/// Each pixel's class. The reference says how to read both.
std::vector<std::int64_t> labelsOfMask(const Reals& mask, const Reals& reference) {
  std::vector<std::int64_t> labels;
  if (const std::optional<AxisView> classes = classAxisOf(reference)) {
    for (std::int64_t pixel = 0; pixel < std::ssize(mask.values) / classes->extent; ++pixel)
      labels.push_back(classes->best(mask, pixel));
    return labels;
  }
  const auto [least, most] = finiteRangeOf(reference.values);
  const double threshold = least >= 0 && most <= 1 ? 0.5 : 0;  // of probabilities, or of logits
  for (const double value : mask.values)
    labels.push_back(!reference.areFloats ? truncated(value) : value > threshold ? 1 : 0);
  return labels;
}

struct Detection {
  std::array<double, 4> sides{};  ///< left, top, right, bottom; until that is known, the four numbers as they are
  double score = 1;
  std::int64_t label = 0;
  std::int64_t picture = 0;

  [[nodiscard]] bool hasOrderedCorners() const { return sides[2] >= sides[0] && sides[3] >= sides[1]; }
  [[nodiscard]] double area() const { return (sides[2] - sides[0]) * (sides[3] - sides[1]); }
  [[nodiscard]] double overlapWith(const Detection& other) const {
    if (sides == other.sides) return 1;
    const auto shared = [&](int low, int high) {
      return std::max(0.0, std::min(sides[high], other.sides[high]) - std::max(sides[low], other.sides[low]));
    };
    const double both = shared(0, 2) * shared(1, 3);
    return both / (area() + other.area() - both);
  }
};

/// The axis of a box's four numbers and its scores: the last, unless that is long and the one before it is shorter.
std::size_t fieldAxisOf(const Extents& extents) {
  constexpr std::int64_t surelyFields = 7;
  const std::size_t rank = extents.size();
  const bool isBeforeLast =
      rank > 1 && extents.back() > surelyFields && extents[rank - 2] >= 4 && extents[rank - 2] < extents.back();
  if (rank == 0 || extents.back() < 4)
    throw badInput("a box is at least four numbers, and the shape is {}", toString(extents));
  return rank - (isBeforeLast ? 2 : 1);
}

std::vector<Detection> detectionsIn(const Reals& boxes, std::size_t axis, bool endsInLabel) {
  const AxisView fields(boxes.extents, axis);
  const std::int64_t count = std::ssize(boxes.values) / fields.extent;
  const std::int64_t inPicture =
      elementCount(
          {boxes.extents.end() - std::min<std::ptrdiff_t>(2, std::ssize(boxes.extents)), boxes.extents.end()}) /
      fields.extent;
  std::vector<Detection> detections;
  for (std::int64_t item = 0; item < count; ++item) {
    const auto field = [&](std::int64_t place) { return boxes.values[fields.at(item, place)]; };
    Detection box{.sides = {field(0), field(1), field(2), field(3)}, .picture = item / inPicture};
    if (fields.extent > 4) {
      box.label = endsInLabel ? truncated(std::round(field(5))) : fields.best(boxes, item, 4);
      box.score = field(endsInLabel ? 4 : box.label);
    }
    if (box.score >= leastBoxScore) detections.push_back(box);
  }
  return detections;
}

/// The best of each picture, with centres and sizes turned into corners if that is what they are.
std::map<std::int64_t, std::vector<Detection>> byPicture(std::vector<Detection> detections, bool areCentred) {
  std::ranges::stable_sort(detections, std::greater(), &Detection::score);
  std::map<std::int64_t, std::vector<Detection>> pictures;
  for (Detection& box : detections) {
    const auto [x, y, width, height] = box.sides;
    if (areCentred) box.sides = {x - (width / 2), y - (height / 2), x + (width / 2), y + (height / 2)};
    if (pictures[box.picture].size() < mostBoxes) pictures[box.picture].push_back(box);
  }
  return pictures;
}

/// Each wanted box in turn takes the one that overlaps it most.
std::int64_t matchesOf(std::span<const Detection> wanted, std::vector<Detection> found) {
  const std::int64_t before = std::ssize(found);
  for (const Detection& box : wanted) {
    const auto overlap = [&](const Detection& other) {
      return other.label == box.label ? std::fmax(box.overlapWith(other), 0) : 0;
    };
    const auto best = std::ranges::max_element(found, {}, overlap);
    if (best != found.end() && overlap(*best) >= leastBoxOverlap) found.erase(best);
  }
  return before - std::ssize(found);
}

}  // namespace

void MaskTally::add(const Reals& tested, const Reals& reference) {
  if (!tested.isLike(reference)) {
    m_shapesDiffer = true;
    return;
  }
  const std::vector<std::int64_t> found = labelsOfMask(tested, reference);
  const std::vector<std::int64_t> wanted = labelsOfMask(reference, reference);
  for (std::size_t pixel = 0; pixel < wanted.size(); ++pixel) {
    Overlap& overlap = m_classes[wanted[pixel]];
    ++overlap.either;
    ++(found[pixel] == wanted[pixel] ? overlap.both : m_classes[found[pixel]].either);
  }
  if (reference.areFloats && !classAxisOf(reference)) m_classes.erase(0);  // the background of a single class
}

double MaskTally::iou() const {
  if (m_shapesDiffer) return 0;
  double sum = 0;
  for (const auto& [label, overlap] : m_classes)
    sum += static_cast<double>(overlap.both) / static_cast<double>(overlap.either);
  return m_classes.empty() ? 1 : sum / static_cast<double>(m_classes.size());
}

void BoxTally::add(const Reals& tested, const Reals& reference) {
  const std::size_t axis = fieldAxisOf(reference.extents);
  const AxisView fields(reference.extents, axis);
  bool endsInLabel = fields.extent == 6;
  for (std::int64_t item = 0; endsInLabel && item < std::ssize(reference.values) / fields.extent; ++item) {
    const double last = reference.values[fields.at(item, 5)];
    endsInLabel = last == std::round(last);
  }
  const bool isAlike = tested.extents.size() == reference.extents.size() && tested.extents[axis] == fields.extent;
  const std::vector<Detection> all = detectionsIn(reference, axis, endsInLabel);
  const bool areCentred = !std::ranges::all_of(all, &Detection::hasOrderedCorners);
  auto found = byPicture(isAlike ? detectionsIn(tested, axis, endsInLabel) : std::vector<Detection>(), areCentred);
  for (const auto& [picture, boxes] : found) m_boxes += std::ssize(boxes);
  for (const auto& [picture, boxes] : byPicture(all, areCentred)) {
    m_boxes += std::ssize(boxes);
    m_pairs += matchesOf(boxes, std::move(found[picture]));
  }
}

double BoxTally::matched() const {
  return m_boxes == 0 ? 1 : 2 * static_cast<double>(m_pairs) / static_cast<double>(m_boxes);
}

}  // namespace fusescope
