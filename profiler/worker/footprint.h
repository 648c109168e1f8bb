#pragma once

#include <cstdint>
#include <span>

#include "optimizer/plan.h"

namespace fusescope {

/// Measures by how much this process grows for one Plan, from its own making on.
class Footprint {
 public:
  Footprint();

  /// Lets go of the weights that have been packed, and brings in all of those that kernels read where they lie.
  static void settle(const Plan& plan);
  /// Call it after a run. `given` are the inputs that were here before.
  [[nodiscard]] std::int64_t bytes(std::span<const Tensor> given) const;

 private:
  std::int64_t m_before;
};

}  // namespace fusescope
