#pragma once

#include <functional>
#include <vector>

#include "model/ops/operator.h"

// What the numeric operators that run on the host share.

namespace fusescope::ops {

/// A call on the host whose tensors have passed the operator's inference, as constants.
class Computation : public Inference {
 public:
  using Inference::Inference;

  [[nodiscard]] const Tensor& tensor(std::size_t slot) const { return *value(slot).weight; }
  [[nodiscard]] const Extents& extents(std::size_t slot) const { return tensor(slot).extents(); }
  /// Of a result that inference could size.
  [[nodiscard]] Extents resultExtents(std::size_t slot = 0) const;
  /// The element of an input that must have only one.
  [[nodiscard]] double scalar(std::size_t slot) const;
};

/// The operator, with a `compute` that can rely on the checks in its `infer`.
Operator computedBy(std::function<std::vector<Tensor>(const Computation&)> compute, Operator op);

/// The element of an integer input that must have only one, as far as it is known.
Dim scalarSize(const Call& call, std::size_t slot);

/// A tensor's extents as three: all before an axis, the axis, and all after it.
struct AroundAxis {
  std::int64_t outer = 1;
  std::int64_t length = 1;
  std::int64_t inner = 1;

  AroundAxis(const Extents& extents, int axis);
  [[nodiscard]] std::int64_t offset(std::int64_t before, std::int64_t along, std::int64_t after = 0) const {
    return (((before * length) + along) * inner) + after;
  }
};

/// Runs of `count` elements, from these offsets, laid end to end.
Tensor pickedRuns(const Tensor& source, Extents extents, const Extents& offsets, std::int64_t count);
/// The slices at these places along an axis.
Tensor pickedAlong(const Tensor& source, int axis, const Extents& places);
/// Floats as those of another width: the tensor itself, if it has that type.
Tensor convertedTo(ElementType type, const Tensor& tensor);
/// Replaces each of `count` elements of the target by its sum, product, minimum or maximum with the source's.
void combineRun(Op combine, ElementType type, std::byte* target, const std::byte* source, std::int64_t count);

}  // namespace fusescope::ops
