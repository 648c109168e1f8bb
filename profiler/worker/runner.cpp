#include "profiler/worker/runner.h"

#include <algorithm>
#include <cmath>
#include <ranges>

#include "model/stopwatch.h"

namespace fusescope {

void Runner::runPlain() {
  const Stopwatch watch;
  m_executable->run();
  m_latencies.push_back(watch.milliseconds());
}

double Runner::runInstrumented() {
  std::vector<double> times(m_clusterTimes.size());
  const Stopwatch watch;
  m_executable->runTimed(times);
  const double total = watch.milliseconds();

  RunTrace trace = m_executable->trace();
  m_totals.insert(std::ranges::upper_bound(m_totals, total), total);
  m_hostTimes.push_back(trace.hostMilliseconds);
  for (auto&& [runs, time] : std::views::zip(m_clusterTimes, times)) runs.push_back(time);
  m_transferTimes.resize(std::max(m_transferTimes.size(), trace.transfers.size()));
  for (auto&& [runs, transfer] : std::views::zip(m_transferTimes, trace.transfers))
    runs.push_back(transfer.milliseconds);

  const double median = m_totals[(m_totals.size() - 1) / 2];
  if (std::abs(total - median) <= std::abs(m_typicalTotal - median)) {
    m_typical = std::move(trace);
    m_typicalTotal = total;
  }
  return total;
}

bool Runner::hasDrifted() const {
  constexpr double share = 0.2;
  constexpr double instrumentMilliseconds = 5;
  if (m_totals.empty() || m_latencies.empty()) return false;
  const double latency = Timing::of(m_latencies).median;
  return std::abs(Timing::of(m_totals).median - latency) > std::max(share * latency, instrumentMilliseconds);
}

Profile Runner::profile() const {
  Profile profile{.latency = Timing::of(m_latencies), .trace = m_typical, .deviceUse = m_executable->deviceUse()};
  if (m_totals.empty()) return profile;
  for (const auto& [cluster, runs] : std::views::enumerate(m_clusterTimes)) {
    profile.clusters.push_back(
        {Timing::of(runs).median, m_executable->backendOf(cluster), m_executable->fallbackOf(cluster)});
  }
  for (auto&& [transfer, runs] : std::views::zip(profile.trace.transfers, m_transferTimes))
    transfer.milliseconds = Timing::of(runs).median;
  profile.trace.hostMilliseconds = Timing::of(m_hostTimes).median;
  return profile;
}

}  // namespace fusescope
