#pragma once

#include <cstdint>
#include <vector>

#include "optimizer/schedule.h"

namespace fusescope::cpu {

/// Independent tasks that the threads share. All are done before the next phase starts.
struct Phase {
  enum class Kind : std::uint8_t {
    Tasks,   ///< of a kernel
    Strips,  ///< of the pipeline that ends with the kernel
    Slides,  ///< one for each window of a patch
  };

  Kind kind = Kind::Tasks;
  int kernel = 0;
  std::int64_t firstTask = 0;
  std::int64_t tasks = 0;
  const PatchRun* run = nullptr;  ///< that it is a part of
  const PatchRun::Patch* patch = nullptr;
};

/// A Schedule as phases. A library's kernel has one with no tasks.
struct Phases {
  explicit Phases(const Schedule& schedule);

  std::vector<Phase> all;
  /// For each kernel that starts a span, and for the end: how many phases come before it.
  std::vector<std::size_t> before;
};

}  // namespace fusescope::cpu
