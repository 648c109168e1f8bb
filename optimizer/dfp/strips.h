#pragma once

#include <span>
#include <vector>

#include "optimizer/schedule.h"

namespace fusescope::dfp {

/// Orders the tasks of kernels of which each alone reads the result of the one before.
class StripPlanner {
 public:
  StripPlanner(const Schedule& schedule, std::span<const Kernel> kernels);

  /// A window is made larger than it must be, by up to `spareBytes`, so that it slides less often.
  [[nodiscard]] Pipeline plan(std::int64_t strips, std::int64_t spareBytes) const;

 private:
  class Remaining;
  using Steps = std::vector<Pipeline::Step>;

  /// Between a kernel and the next: the stretch of the buffer for each task of either.
  struct Link {
    std::vector<kernel::Interval> written;
    std::vector<kernel::Interval> read;
    std::vector<std::int64_t> highestSoFar;  ///< of `written`, to search it by
    std::vector<std::int64_t> lowestFromHere;
  };

  void addWithSources(int kernel, std::int64_t task, std::vector<Remaining>& remaining, Steps& steps) const;
  [[nodiscard]] std::vector<kernel::Interval> liveStretches(int link, const Steps& steps) const;
  void slide(int link, Pipeline::Window& window, Steps& steps) const;

  const Schedule& m_schedule;
  std::span<const Kernel> m_kernels;
  std::vector<Link> m_links;
};

}  // namespace fusescope::dfp
