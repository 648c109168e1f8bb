#pragma once

#include "model/tensor.h"

namespace fusescope {

/// How far a tensor is from a reference. Both figures are infinite if the types or extents differ, or if only one of
/// the two has a NaN or an infinity somewhere.
struct Deviation {
  double absolute = 0;  ///< max |got - want|
  double relative = 0;  ///< that, over max |want|
};

Deviation deviationOf(const Tensor& got, const Tensor& want);

}  // namespace fusescope
