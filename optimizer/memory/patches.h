#pragma once

#include <optional>

#include "optimizer/memory/occupancy.h"

namespace fusescope::memory {

struct PatchGoal {
  std::int64_t limit = 0;
  bool patches = true;   ///< if not, kernels can only be given less scratch
  bool isStrict = true;  ///< even slow, small tasks will do
  bool settles = false;  ///< for the least that can be had, if the limit cannot
};

struct Patched {
  std::int64_t limit = 0;  ///< that was met
  double time = 0;         ///< of all kernels, estimated
};

/// Forms the PatchRuns, and gives kernels the smaller blocks, that keep every step within the limit in the least time.
/// Absent, with the Draft unchanged, if there are none.
std::optional<Patched> formPatches(Draft& draft, const Occupancy& occupancy, const PatchGoal& goal);

}  // namespace fusescope::memory
