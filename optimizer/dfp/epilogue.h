#pragma once

#include <vector>

#include "optimizer/draft.h"

namespace fusescope::dfp {

/// The element-wise stages that can be computed from each element of a product while it is still in a register.
struct Epilogue {
  std::vector<StageId> stages;  ///< the product first, and the one that is stored last
  kernel::Expr value;           ///< of the last, over its own axes, loading the product and stages from outside
  /// Where the product's element would lie in its preferred order, over the last's axes. One to one and affine.
  kernel::Index address;
};

/// The longest epilogue that no kernel has yet and of which only the last stage is needed elsewhere. Records why it
/// ends.
Epilogue findEpilogue(Draft& draft, StageId product);

}  // namespace fusescope::dfp
