#pragma once

#include <span>
#include <vector>

#include "backends/cpu/launch.h"
#include "optimizer/schedule.h"

namespace fusescope::cpu {

/// Follows what has really been written where, and not the planned lifetimes, which are what is being checked.
class LifetimeCheck {
 public:
  explicit LifetimeCheck(const Schedule& schedule) : m_schedule(schedule), m_intact(schedule.buffers.size()) {}

  /// Call it before each span. An operand whose buffer has been overwritten is made empty, so that checked code faults.
  void before(KernelSpan span, std::span<Launch> launches);

 private:
  /// All that it meets is lost.
  void overwrite(int buffer);

  const Schedule& m_schedule;
  std::vector<bool> m_intact;  ///< the buffers that have been written, and not overwritten by another
};

}  // namespace fusescope::cpu
