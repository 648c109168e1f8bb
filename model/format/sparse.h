#pragma once

#include "model/tensor.h"

namespace fusescope::format {

/// A sparse tensor with its zeros filled in, when it is first read. `indices` has, for each of the `values`, its place
/// among all the elements or its place along each axis. Throws if the three do not fit together.
Tensor densified(const Extents& extents, const Tensor& values, const Tensor& indices);

}  // namespace fusescope::format
