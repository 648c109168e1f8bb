#pragma once

#include <cstdint>
#include <utility>
#include <vector>

#include "backends/cpu/kernel_abi.h"
#include "optimizer/schedule.h"

// Where kernels' arguments point, both in this process and in a compiled library.
namespace fusescope::cpu {

/// How many bytes into its whole buffer a stage's Argument points.
std::int64_t offsetInBuffer(const Schedule& schedule, const Argument& argument);

/// The place among the program's inputs of a buffer that is one.
std::size_t inputPlaceOf(const Schedule& schedule, const Buffer& buffer);

/// Follows a Pipeline's windows through its steps, in bytes into a thread's scratch memory. Its kernels address whole
/// tensors, and get pointers that are shifted so that the stretch in use falls into the window.
class SlidingWindows {
 public:
  /// What a window keeps when it slides.
  struct Kept {
    std::int64_t to = 0;
    std::int64_t from = 0;
    std::int64_t bytes = 0;
  };

  explicit SlidingWindows(const Pipeline& pipeline);

  /// The number of a buffer's window; `none` if the buffer is whole.
  [[nodiscard]] int windowOf(int buffer) const;

  /// Where the whole of a window's buffer would begin.
  [[nodiscard]] std::int64_t originOf(int window) const {
    return m_pipeline.windows[window].scratchOffset - m_starts[window];
  }

  /// Slides the window that a step writes, if it writes one. The caller moves the bytes.
  Kept slideFor(const Pipeline::Step& step) {
    if (step.kernel >= std::ssize(m_pipeline.windows)) return {};
    const std::int64_t place = m_pipeline.windows[step.kernel].scratchOffset;
    const std::int64_t before = std::exchange(m_starts[step.kernel], step.start);
    return {.to = place, .from = place + (step.start - before), .bytes = step.keptBytes};
  }

 private:
  const Pipeline& m_pipeline;
  std::vector<std::int64_t> m_starts;  ///< of each window, in its buffer
};

/// What a thread writes at each step has this much unused room after it, so that no other shares its cache line.
constexpr std::size_t spareItems = 16;

}  // namespace fusescope::cpu
