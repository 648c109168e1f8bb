#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "backends/cpu/addresses.h"
#include "backends/cpu/launch.h"
#include "optimizer/schedule.h"

namespace fusescope::cpu {

/// Runs strips of a Pipeline on one thread.
class StripRunner {
 public:
  /// `launches` are the pipeline's own.
  StripRunner(const Schedule& schedule, const Pipeline& pipeline, std::span<const Launch> launches);

  /// `faults` has one for each of the Schedule's kernels, up to the pipeline's last. Allocates nothing.
  void run(std::size_t strip, std::byte* scratch, std::span<Fault> faults);

 private:
  /// An argument that lies in a window.
  struct InWindow {
    std::size_t argument = 0;
    int window = 0;
    std::int64_t offset = 0;  ///< in its buffer, in bytes
  };

  const Pipeline& m_pipeline;
  std::span<const Launch> m_launches;
  std::vector<std::vector<InWindow>> m_inWindows;  ///< for each kernel
  std::vector<std::vector<Operand>> m_operands;    ///< likewise
  SlidingWindows m_windows;
};

}  // namespace fusescope::cpu
