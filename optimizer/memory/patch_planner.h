#pragma once

#include <map>
#include <optional>
#include <vector>

#include "optimizer/memory/occupancy.h"

namespace fusescope::memory {

/// How finely kernels are cut into tasks, and those into patches.
struct Grain {
  std::int64_t patches = 2;
  bool isStrict = false;  ///< tasks are as small as they can be, however slow that is

  auto operator<=>(const Grain&) const = default;
};

/// A way to run some kernels patch by patch, and what it would take.
struct PatchPlan {
  PatchRun run;
  std::vector<std::int64_t> windowBytes;
  std::int64_t bytes = 0;  ///< of windows and scratch
  double time = 0;
};

/// Works out PatchRuns from the stretches of memory that each task reads and writes.
class PatchPlanner {
 public:
  PatchPlanner(const Draft& draft, const Occupancy& occupancy) : m_draft(draft), m_occupancy(occupancy) {}

  /// Absent if a patch would have more tasks than a GPU takes at once.
  [[nodiscard]] std::optional<PatchPlan> plan(KernelSpan span, Grain grain);
  /// With the tasks that plan() counts.
  [[nodiscard]] const Kernel& kernelFor(int number, Grain grain) { return bandedOf(number, grain).launch; }

 private:
  /// Of a kernel's tasks in one buffer.
  struct Footprint {
    explicit Footprint(const std::vector<kernel::Interval>& stretches);

    std::vector<std::int64_t> highestBefore;  ///< the last byte that the tasks before this one touch
    std::vector<std::int64_t> lowestFrom;     ///< the first that this one and those after it do
  };
  struct Banded {
    Kernel launch;
    int result = none;  ///< its buffer
    Footprint written;
    std::map<int, Footprint> read;  ///< by buffer
    double taskTime = 0;
  };
  using Kernels = std::vector<const Banded*>;

  const Banded& bandedOf(int number, Grain grain);
  [[nodiscard]] PatchRun::Patch advance(const Kernels& kernels, const PatchRun& run, Grain grain) const;
  static std::int64_t slide(const Kernels& kernels, std::size_t window, PatchRun& run);
  [[nodiscard]] double timeOf(const Kernels& kernels, const PatchPlan& plan) const;

  const Draft& m_draft;
  const Occupancy& m_occupancy;
  std::map<std::pair<int, bool>, Banded> m_banded;
};

}  // namespace fusescope::memory
