#include "profiler/tuning/sites.h"

#include <ranges>

#include "optimizer/stepped_plan.h"

namespace fusescope {
namespace {

std::vector<Knob> knobsOf(const Plan& plan) {
  std::vector<Knob> knobs = plan.knobs;
  if (!plan.steps) return knobs;
  for (const RegionPlanPtr& region : plan.steps->planned | std::views::values) {
    if (region->plan) knobs.append_range(region->plan->knobs);
  }
  return knobs;
}

}  // namespace

KnobChoices withChanges(const KnobChoices& choices, KnobChoices changes) {
  changes.insert_range(choices);
  return changes;
}

KnobSites sitesOf(const Plan& plan) {
  const auto count = static_cast<int>(plan.clusters.size());
  std::map<std::vector<NodePath>, std::set<int>> clustersByOrigins;
  std::vector<std::vector<int>> writers(count);
  std::vector<std::vector<int>> readers(count);
  for (int place = 0; place < count; ++place) {
    for (const NodeId node : plan.clusters[place].nodes)
      clustersByOrigins[plan.model.graph->nodes[node].origins].insert(place);
    for (const Cluster::Input& input : plan.clusters[place].inputs) {
      if (input.cluster == none) continue;
      writers[place].push_back(input.cluster);
      readers[input.cluster].push_back(place);
    }
  }

  KnobSites sites;
  for (const Knob& knob : knobsOf(plan)) {
    const auto [entry, isNew] = sites.try_emplace(knob.key, knob);
    KnobSite& site = entry->second;
    if (!isNew) site.knob.nodes.append_range(knob.nodes);
    // A knob that belongs to no cluster may change any.
    const auto own = clustersByOrigins.find(knob.nodes);
    const bool isPlaced = !knob.nodes.empty() && own != clustersByOrigins.end();
    for (const int cluster : isPlaced ? own->second : std::set<int>(std::from_range, std::views::iota(0, count))) {
      site.clusters.insert(cluster);
      site.reach.insert(cluster);
      if (knob.kind == Knob::Kind::Boundary || knob.kind == Knob::Kind::Layout)
        site.reach.insert_range(readers[cluster]);
      if (knob.kind == Knob::Kind::Layout) site.reach.insert_range(writers[cluster]);
    }
  }
  return sites;
}

KnobChoices choicesInForce(const KnobSites& sites) {
  KnobChoices choices;
  for (const auto& [key, site] : sites) {
    if (site.knob.value != site.knob.values.front()) choices[key] = site.knob.value;
  }
  return choices;
}

}  // namespace fusescope
