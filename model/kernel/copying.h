#pragma once

#include <cstdint>
#include <span>

#include "model/tensor.h"

// The evaluator's quick ways through stages that only move elements.

namespace fusescope::kernel {

/// The tensor whose element at a point is the source's at `start` plus each coordinate times its stride.
/// Where that is all of the source in its own order, nothing is copied.
Tensor stridedCopy(const Tensor& source, const Extents& extents, std::int64_t start, const Extents& strides);

Tensor concatenate(std::span<const Tensor> parts, const Extents& extents, int axis);

}  // namespace fusescope::kernel
