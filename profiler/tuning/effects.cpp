#include "profiler/tuning/effects.h"

#include <algorithm>
#include <array>
#include <numeric>
#include <optional>
#include <ranges>

#include "model/text.h"
#include "profiler/partition.h"

namespace fusescope {
namespace {

/// Sets of the clusters of two Plans of one model. Those of the second are numbered after those of the first.
class ClusterGroups : public Partition {
 public:
  ClusterGroups(const Plan& first, const Plan& second) : Partition(first.clusters.size() + second.clusters.size()) {
    std::map<NodeId, int> holders;
    int start = 0;
    for (const Plan* plan : {&first, &second}) {
      const auto count = static_cast<int>(plan->clusters.size());
      for (int place = 0; place < count; ++place) {
        const Cluster& cluster = plan->clusters[place];
        for (const NodeId node : cluster.nodes)
          join(holders.try_emplace(node, start + place).first->second, start + place);
        if (!cluster.nodes.empty()) continue;
        // A copy goes with the cluster whose result it copies, or else with the next.
        const bool hasWriter = !cluster.inputs.empty() && cluster.inputs[0].cluster != none;
        join(start + (hasWriter ? cluster.inputs[0].cluster : std::min(place + 1, count - 1)), start + place);
      }
      start += count;
    }
  }
};

struct GroupTimes {
  KnobEffect effect;
  std::array<std::string, 2> forms;  ///< how it is built in each Plan
};

/// By how much the second Profile was slowed by the machine: the median, by time, over what did not change.
std::optional<double> driftAmong(std::vector<KnobEffect> untouched, double total) {
  constexpr std::size_t fewestGroups = 3;
  constexpr double leastShare = 0.15;
  double sum = 0;
  for (const KnobEffect& each : untouched) sum += each.before;
  if (untouched.size() < fewestGroups || sum < leastShare * total) return std::nullopt;
  std::ranges::sort(untouched, {}, &KnobEffect::ratio);
  double passed = 0;
  const auto middle = std::ranges::find_if(untouched, [&](const KnobEffect& each) {
    passed += each.before;
    return 2 * passed >= sum;
  });
  return middle != untouched.end() && middle->ratio() > 0 ? std::optional(middle->ratio()) : std::nullopt;
}

/// Clusters that take longer than the quickest whole run were disturbed.
double disturbanceOf(const Profile& profile) {
  return profile.latency.minimum > 0 ? std::max(1.0, profile.clusterMilliseconds() / profile.latency.minimum) : 1;
}

/// Joins the clusters that each change touches, and gives one of them for each.
std::map<std::string, int> joinTouched(ClusterGroups& groups, const KnobChoices& changes, const Plan& first,
                                       const Plan& second) {
  std::map<std::string, int> anchors;
  int start = 0;
  for (const Plan* plan : {&first, &second}) {
    for (const auto& [key, site] : sitesOf(*plan)) {
      if (!changes.contains(key)) continue;
      // A boundary that moves shows in the clusters' nodes, but a layout changes its neighbours unseen.
      for (const int cluster : site.knob.kind == Knob::Kind::Layout ? site.reach : site.clusters)
        groups.join(anchors.try_emplace(key, start + cluster).first->second, start + cluster);
    }
    start += static_cast<int>(plan->clusters.size());
  }
  return anchors;
}

}  // namespace

std::vector<KnobEffect> effectsOf(const KnobChoices& changes, const Profile& without, const Profile& with) {
  ClusterGroups groups(*without.plan, *with.plan);
  const std::map<std::string, int> anchors = joinTouched(groups, changes, *without.plan, *with.plan);
  if (anchors.empty()) return {};
  std::map<int, GroupTimes> times;
  for (const auto& [key, anchor] : anchors) times[groups.leaderOf(anchor)].effect.changes[key] = changes.at(key);
  int number = 0;
  for (const int side : {0, 1}) {
    const Profile& profile = side == 0 ? without : with;
    for (const auto& [cluster, measured] : std::views::zip(profile.plan->clusters, profile.clusters)) {
      GroupTimes& group = times[groups.leaderOf(number)];
      if (side == 0) group.effect.clusters.insert(number);
      (side == 0 ? group.effect.before : group.effect.after) += measured.milliseconds;
      group.forms.at(side) += formatted("{} {};", cluster.nodes.size(), cluster.implementation);
      ++number;
    }
  }

  std::vector<KnobEffect> effects;
  std::vector<KnobEffect> untouched;
  for (GroupTimes& group : times | std::views::values) {
    if (!group.effect.changes.empty()) {
      effects.push_back(std::move(group.effect));
    } else if (group.forms[0] == group.forms[1]) {
      untouched.push_back(std::move(group.effect));
    } else if (!effects.empty()) {  // planning goes forwards, so this follows from the last change before it
      effects.back().clusters.insert_range(group.effect.clusters);
      effects.back().before += group.effect.before;
      effects.back().after += group.effect.after;
    }
  }
  const double drift = driftAmong(std::move(untouched), without.clusterMilliseconds())
                           .value_or(disturbanceOf(with) / disturbanceOf(without));
  for (KnobEffect& effect : effects) effect.after /= drift;
  return effects;
}

}  // namespace fusescope
