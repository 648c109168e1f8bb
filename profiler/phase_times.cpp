#include "profiler/phase_times.h"

#include <algorithm>
#include <array>
#include <ranges>

#include "profiler/profile.h"

namespace fusescope {
namespace {

struct PhaseNames {
  const char* title;
  const char* key;
};

/// In the order of Cluster::Phase.
constexpr auto phaseNames = std::to_array<PhaseNames>({{"Forward", "forward"},
                                                       {"Data gradient", "data_gradient"},
                                                       {"Filter gradient", "filter_gradient"},
                                                       {"Recomputation", "recomputation"}});

}  // namespace

bool isTrainingStep(const Plan& plan) {
  return std::ranges::any_of(plan.clusters, [](const Cluster& cluster) {
    return cluster.phase == Cluster::Phase::DataGradient || cluster.phase == Cluster::Phase::FilterGradient;
  });
}

std::vector<PhaseTime> phaseTimesOf(const Plan& plan, std::span<const double> milliseconds) {
  if (!isTrainingStep(plan)) return {};
  const double total = std::ranges::fold_left(milliseconds, 0.0, std::plus());
  std::vector<PhaseTime> times(phaseNames.size());
  for (const auto& [cluster, time] : std::views::zip(plan.clusters, milliseconds)) {
    PhaseTime& sum = times.at(std::to_underlying(cluster.phase));
    sum.phase = cluster.phase;
    ++sum.clusters;
    sum.milliseconds += time;
    sum.share = total > 0 ? sum.milliseconds / total : 0;
  }
  std::erase_if(times, [](const PhaseTime& time) { return time.clusters == 0; });
  return times;
}

std::vector<PhaseTime> phaseTimesOf(const Profile& profile) {
  const std::vector times(std::from_range, profile.clusters | std::views::transform(&ClusterProfile::milliseconds));
  return phaseTimesOf(*profile.plan, times);
}

std::string titleOf(Cluster::Phase phase) { return phaseNames.at(std::to_underlying(phase)).title; }

std::string keyOf(Cluster::Phase phase) { return phaseNames.at(std::to_underlying(phase)).key; }

}  // namespace fusescope
