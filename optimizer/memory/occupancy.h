#pragma once

#include <optional>
#include <vector>

#include "optimizer/draft.h"
#include "optimizer/memory/flow.h"

namespace fusescope::memory {

/// What a Draft's kernels would need of the arena if some of them ran as one, with windows between them.
class Occupancy {
 public:
  /// `flow` is the Draft's own.
  Occupancy(const Draft& draft, Flow flow);

  /// The buffers that only these kernels use, and that may thus be windows.
  [[nodiscard]] std::vector<int> windowsIn(KernelSpan span) const;
  /// The bytes of all other buffers that are alive while they run. Absent if a tensor must be swapped among them.
  [[nodiscard]] std::optional<std::int64_t> bytesBeside(KernelSpan span) const;

  [[nodiscard]] const Flow& flow() const { return m_flow; }
  /// While one kernel runs by itself, in place if it can, without its scratch.
  [[nodiscard]] std::int64_t liveAt(int kernel) const { return m_live[kernel] - m_savedInPlace[kernel]; }

 private:
  void findSavingsInPlace(const Schedule& schedule);
  [[nodiscard]] bool isWindow(int buffer, KernelSpan span) const;

  Flow m_flow;
  std::vector<std::vector<int>> m_touches;
  std::vector<std::int64_t> m_live;  ///< without scratch
  std::vector<std::int64_t> m_savedInPlace;
  std::vector<std::vector<int>> m_born;  ///< at each kernel
  std::vector<bool> m_staysWhole;
};

}  // namespace fusescope::memory
