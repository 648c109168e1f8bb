#pragma once

#include <chrono>
#include <span>
#include <vector>

#include "backends/backend.h"
#include "profiler/job.h"
#include "profiler/profile.h"

// The executables here have their inputs bound. Compile times are left for the caller to fill in.

namespace fusescope {

class Stopwatch {
 public:
  [[nodiscard]] double milliseconds() const {
    return std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - m_start).count();
  }

 private:
  std::chrono::steady_clock::time_point m_start = std::chrono::steady_clock::now();
};

using ProgressReport = std::function<void(const Progress&)>;

/// One instrumented run, with no warm-up.
Profile runOnce(Executable& executable, std::size_t clusters);

/// Warms up, then alternates blocks of plain and of instrumented runs, so that drift hits both alike.
Profile measure(Executable& executable, std::size_t clusters, const Effort& effort, const ProgressReport& report);

/// The latency of each, from blocks of plain runs in alternation.
std::vector<Profile> measureInAlternation(std::span<Executable* const> executables, const Effort& effort,
                                          const ProgressReport& report);

}  // namespace fusescope
