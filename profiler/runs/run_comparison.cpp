#include "profiler/runs/run_comparison.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "model/distinct.h"
#include "model/text.h"
#include "model/units.h"
#include "profiler/partition.h"

namespace fusescope {
namespace {

using Group = RunComparison::Group;

std::vector<Group> groupsOf(const Run& before, const Run& after) {
  const auto split = static_cast<int>(before.clusters.size());
  const int count = split + static_cast<int>(after.clusters.size());
  const auto clusterAt = [&](int id) -> const MeasuredCluster& {
    return id < split ? before.clusters[id] : after.clusters[id - split];
  };
  Partition partition(count);

  // Clusters that did not change pair off first. A node that many share, such as a mask, would otherwise make them one.
  std::vector<bool> isPaired(count);
  std::multimap<std::pair<std::vector<NodePath>, std::string_view>, int> unpaired;
  for (int id = 0; id < split; ++id) unpaired.insert({{clusterAt(id).nodes, clusterAt(id).summary}, id});
  for (int id = split; id < count; ++id) {
    const auto [same, end] = unpaired.equal_range({clusterAt(id).nodes, clusterAt(id).summary});
    if (same == end) continue;
    partition.join(id, same->second);
    isPaired[id] = isPaired[same->second] = true;
    unpaired.erase(same);
  }
  std::map<NodePath, int> owners;
  for (int id = 0; id < count; ++id) {
    if (isPaired[id]) continue;
    for (const NodePath& node : clusterAt(id).nodes) partition.join(id, owners.emplace(node, id).first->second);
  }

  std::map<int, Group> groups;
  for (int id = 0; id < count; ++id) {
    Group& group = groups[partition.leaderOf(id)];
    id < split ? group.before.push_back(id) : group.after.push_back(id - split);
    (id < split ? group.time.before : group.time.after) += clusterAt(id).milliseconds;
    group.nodes.append_range(clusterAt(id).nodes);
  }
  return groups | std::views::values | std::views::as_rvalue | std::ranges::to<std::vector>();
}

std::string workOf(const Run& run, const std::vector<int>& places) {
  constexpr std::size_t mostNamed = 3;
  if (places.empty()) return "nothing";
  if (places.size() > mostNamed) return counted(std::ssize(places), "cluster");
  return joined(places, ", ", [&](int place) { return run.clusters[place].summary; });
}

void describe(Group& group, const Run& before, const Run& after) {
  sortWithoutRepeats(group.nodes);
  const Run& run = group.after.empty() ? before : after;
  const auto timeOf = [&](int place) { return run.clusters[place].milliseconds; };
  group.name = run.clusters[std::ranges::max(group.after.empty() ? group.before : group.after, {}, timeOf)].name;
  const std::string was = workOf(before, group.before);
  const std::string is = workOf(after, group.after);
  group.work = was == is ? is : formatted("{} → {}", was, is);
}

/// Clusters that are the same in both runs show what chance alone does: this is the share by which they differ, but
/// for the tenth of their time that differs most. It is 0 where too few are the same.
double scatterOfUnchanged(std::span<const Group> groups, const Run& before, const Run& after) {
  constexpr std::size_t fewestClusters = 8;
  std::vector<std::pair<double, double>> controls;  // the share, and the time
  double total = 0;
  for (const Group& group : groups) {
    if (group.before.size() != 1 || group.after.size() != 1) continue;
    const MeasuredCluster& a = before.clusters[group.before[0]];
    const MeasuredCluster& b = after.clusters[group.after[0]];
    const double longer = std::max(a.milliseconds, b.milliseconds);
    if (longer == 0 || std::tie(a.summary, a.implementation, a.backend, a.macs, a.ownBytes) !=
                           std::tie(b.summary, b.implementation, b.backend, b.macs, b.ownBytes))
      continue;
    controls.emplace_back(std::abs(group.time.difference()) / longer, longer);
    total += longer;
  }
  if (controls.size() < fewestClusters) return 0;
  std::ranges::sort(controls);
  for (double sum = 0; const auto& [share, time] : controls) {
    sum += time;
    if (sum >= 0.9 * total) return share;
  }
  return 0;
}

/// A cluster's time is a median with no spread of its own, so its noise is estimated. A part is less steady than the
/// whole, and reading the clock takes time too: hence the floors.
void markNoise(RunComparison& comparison) {
  constexpr double leastShare = 0.05;
  constexpr double leastMilliseconds = 0.002;
  constexpr int fewestRuns = 3;
  const Run& before = *comparison.before;
  const Run& after = *comparison.after;
  const auto shareOf = [](const Timing& timing) { return timing.median > 0 ? timing.spread() / timing.median : 0; };
  double noise = std::max(leastShare, shareOf(before.latency) + shareOf(after.latency));
  if (comparison.caveats.empty() && before.recipe.debugging == after.recipe.debugging)
    noise = std::max(noise, scatterOfUnchanged(comparison.groups, before, after));
  for (Group& group : comparison.groups) {
    TimeChange& time = group.time;
    const double size = std::abs(time.difference());
    time.isNoise = std::min(before.latency.runs, after.latency.runs) < fewestRuns || size <= leastMilliseconds ||
                   size / std::max(time.before, time.after) <= noise;
  }
}

}  // namespace

TimeChange TimeChange::between(const Timing& before, const Timing& after) {
  return {before.median, after.median, !after.differsFrom(before)};
}

std::string TimeChange::verdict() const {
  if (isNoise) return "within noise";
  if (before <= 0 || after <= 0) return before <= 0 ? "new" : "gone";
  return formatPercent(std::abs(difference()) / before) + (after < before ? " less" : " more");
}

std::string formatDifference(double milliseconds) {
  return (milliseconds < 0 ? "−" : "+") + formatMilliseconds(std::abs(milliseconds));
}

std::vector<std::string> caveatsBetween(const Run& before, const Run& after) {
  std::vector<std::string> caveats;
  const auto note = [&](bool differs, std::string_view what, const std::string& was, const std::string& is) {
    if (differs) caveats.push_back(formatted("different {}: {}, then {}", what, was, is));
  };
  note(before.machine.id != after.machine.id, "machines", before.machine.label(), after.machine.label());
  note(!before.hasShapesOf(after), "shapes", before.shapes(), after.shapes());
  note(before.device() != after.device(), "devices", before.device(), after.device());
  note(before.threads != after.threads, "numbers of threads", std::to_string(before.threads),
       std::to_string(after.threads));
  note(!before.machine.program.empty() && before.machine.program != after.machine.program, "versions",
       before.machine.program, after.machine.program);
  if (!before.modelHash.empty() && before.modelHash != after.modelHash)
    caveats.emplace_back("different exports of the model");
  return caveats;
}

RunComparison compareRuns(const RunPtr& before, const RunPtr& after) {
  RunComparison comparison{before, after, TimeChange::between(before->latency, after->latency),
                           groupsOf(*before, *after), caveatsBetween(*before, *after)};
  for (Group& group : comparison.groups) describe(group, *before, *after);
  markNoise(comparison);
  std::ranges::stable_sort(comparison.groups, {}, [](const Group& group) {
    return std::pair(group.time.isNoise, -std::abs(group.time.difference()));
  });
  return comparison;
}

}  // namespace fusescope
