#include "profiler/worker/measure.h"

namespace fusescope {
namespace {

constexpr std::size_t runsInBlock = 4;
constexpr std::size_t instrumentedRunsInBlock = 2;
/// Further instrumented runs would only fill the memory.
constexpr std::size_t mostInstrumentedRuns = 2000;

/// Says when enough plain runs have been made.
class Budget {
 public:
  Budget(const Effort& effort, std::size_t shares)
      : m_runs(effort.runs), m_share(1000 * effort.seconds), m_milliseconds(m_share * static_cast<double>(shares)) {}

  /// Fills caches, touches every page and wakes the threads. It takes one run at least.
  void warmUp(Executable& executable) const {
    constexpr int mostRuns = 100;
    const Stopwatch watch;
    for (int runs = 0; runs == 0 || (runs < mostRuns && watch.milliseconds() < 0.15 * m_share); ++runs)
      executable.run();
  }

  [[nodiscard]] bool isSpent(std::size_t runs) const {
    constexpr std::size_t fewestRuns = 3;
    constexpr std::size_t mostRuns = 2 * mostInstrumentedRuns;
    if (m_runs > 0) return runs >= m_runs;
    return runs >= mostRuns || (runs >= fewestRuns && m_watch.milliseconds() >= m_milliseconds);
  }

  [[nodiscard]] Progress progress(std::size_t runs) const {
    if (m_runs > 0) return {"Measuring", runs, m_runs};
    const auto percent = static_cast<std::size_t>(100 * m_watch.milliseconds() / std::max(m_milliseconds, 1.0));
    return {"Measuring", std::min<std::size_t>(percent, 100), 100};
  }

 private:
  std::size_t m_runs;
  double m_share;  ///< of each executable, in milliseconds
  double m_milliseconds;
  Stopwatch m_watch;
};

double timePlainRun(Executable& executable) {
  const Stopwatch watch;
  executable.run();
  return watch.milliseconds();
}

/// `runs` holds the clusters' times of one instrumented run after another.
std::vector<ClusterProfile> clusterMedians(const Executable& executable, std::size_t clusters,
                                           const std::vector<double>& runs) {
  std::vector<ClusterProfile> medians;
  for (std::size_t cluster = 0; cluster < clusters; ++cluster) {
    std::vector<double> times;
    for (std::size_t at = cluster; at < runs.size(); at += clusters) times.push_back(runs[at]);
    medians.push_back({Timing::of(times).median, executable.backendOf(cluster)});
  }
  return medians;
}

}  // namespace

Profile runOnce(Executable& executable, std::size_t clusters) {
  std::vector<double> times(clusters);
  const Stopwatch watch;
  executable.runTimed(times);
  const double latency = watch.milliseconds();
  return {.latency = Timing::of({&latency, 1}), .clusters = clusterMedians(executable, clusters, times)};
}

Profile measure(Executable& executable, std::size_t clusters, const Effort& effort, const ProgressReport& report) {
  const Budget budget(effort, 1);
  report(budget.progress(0));
  budget.warmUp(executable);
  std::vector<double> latencies;
  std::vector<double> clusterTimes;
  for (std::size_t instrumented = 0; !budget.isSpent(latencies.size());) {
    for (std::size_t i = 0; i < instrumentedRunsInBlock && instrumented < mostInstrumentedRuns; ++i, ++instrumented) {
      clusterTimes.resize(clusterTimes.size() + clusters);
      executable.runTimed(std::span(clusterTimes).last(clusters));
    }
    for (std::size_t i = 0; i < runsInBlock && !budget.isSpent(latencies.size()); ++i) {
      latencies.push_back(timePlainRun(executable));
    }
    report(budget.progress(latencies.size()));
  }
  return {.latency = Timing::of(latencies), .clusters = clusterMedians(executable, clusters, clusterTimes)};
}

std::vector<Profile> measureInAlternation(std::span<Executable* const> executables, const Effort& effort,
                                          const ProgressReport& report) {
  const Budget budget(effort, executables.size());
  for (Executable* executable : executables) budget.warmUp(*executable);
  std::vector<std::vector<double>> latencies(executables.size());
  for (std::size_t runs = 0; !budget.isSpent(runs);) {
    report(budget.progress(runs));
    const std::size_t block = effort.runs > 0 ? std::min(runsInBlock, effort.runs - runs) : runsInBlock;
    for (std::size_t which = 0; which < executables.size(); ++which) {
      executables[which]->run();  // takes the caches back from the one before
      for (std::size_t i = 0; i < block; ++i) latencies[which].push_back(timePlainRun(*executables[which]));
    }
    runs += block;
  }
  std::vector<Profile> profiles;
  profiles.reserve(latencies.size());
  for (const std::vector<double>& times : latencies) profiles.push_back({.latency = Timing::of(times)});
  return profiles;
}

}  // namespace fusescope
