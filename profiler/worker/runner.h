#pragma once

#include <vector>

#include "backends/backend.h"
#include "profiler/profile.h"

namespace fusescope {

/// Runs an Executable whose inputs are bound, and keeps what the runs show.
class Runner {
 public:
  Runner(Executable& executable, std::size_t clusters) : m_executable(&executable), m_clusterTimes(clusters) {}

  /// A run that is not counted.
  void warmUp() const { m_executable->run(); }
  void runPlain();
  /// Returns how long it took.
  double runInstrumented();

  /// Whether the plain and the instrumented runs differ by more than instruments can explain.
  [[nodiscard]] bool hasDrifted() const;
  void startAgain() { *this = Runner(*m_executable, m_clusterTimes.size()); }

  /// The medians so far, with the spans of a typical run. Its compile time is left for the caller to fill in.
  [[nodiscard]] Profile profile() const;

 private:
  Executable* m_executable;
  std::vector<double> m_latencies;

  // Each has a time for each instrumented run.
  std::vector<double> m_totals;  ///< sorted
  std::vector<double> m_hostTimes;
  std::vector<std::vector<double>> m_clusterTimes;
  std::vector<std::vector<double>> m_transferTimes;

  RunTrace m_typical;  ///< of the run that came closest to the median
  double m_typicalTotal = 0;
};

}  // namespace fusescope
