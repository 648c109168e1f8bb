#include "profiler/tuning/agenda.h"

#include <algorithm>
#include <ranges>
#include <tuple>
#include <utility>

#include "optimizer/tuning/options.h"

namespace fusescope {

bool KnobScope::allows(const Plan& plan, const KnobSite& site, const std::string& value) const {
  const Knob& knob = site.knob;
  if (value == knob.value || !std::ranges::contains(knob.values, value) || settled.contains(knob.key)) return false;
  if (!tuning.kinds.empty() && !tuning.kinds.contains(knobKindNames()[std::to_underlying(knob.kind)])) return false;
  if (!tuning.unevenSplits && knob.kind == Knob::Kind::Tile && value.ends_with('~')) return false;
  return !nodes || std::ranges::any_of(site.clusters, [&](int cluster) {
    return std::ranges::any_of(plan.clusters[cluster].origins,
                               [&](const NodePath& node) { return nodes->contains(node); });
  });
}

bool KnobAgenda::isFaulty(const std::string& key, const std::string& value) const {
  const auto record = m_records.find(key);
  return record != m_records.end() && record->second.faulty.contains(value);
}

const std::string* KnobAgenda::nextValueOf(const Plan& plan, const KnobSite& site) const {
  static const KnobRecord untried;
  const auto found = m_records.find(site.knob.key);
  const KnobRecord& record = found == m_records.end() ? untried : found->second;
  if (record.misses >= m_scope.tuning.patience) return nullptr;
  for (const std::string& value : site.knob.values) {
    if (!record.ratios.contains(value) && !record.faulty.contains(value) && m_scope.allows(plan, site, value))
      return &value;
  }
  return nullptr;
}

KnobChoices KnobAgenda::take(const Profile& best) {
  // Each changed kernel has to be compiled, and a cold one cannot pay for that.
  constexpr std::size_t mostChanges = 48;
  constexpr int valuesInTurn = 2;
  const double coldest = m_scope.tuning.isThorough || m_scope.nodes ? 0 : 0.002 * best.clusterMilliseconds();
  struct Offer {
    std::tuple<int, Knob::Kind, double> order;
    const KnobSite* site;
    const std::string* value;
  };

  const KnobSites sites = sitesOf(*best.plan);
  std::vector<Offer> offers;
  for (const auto& [key, site] : sites) {
    double heat = 0;
    for (const int cluster : site.clusters) heat += best.clusters[cluster].milliseconds;
    const std::string* value = heat < coldest ? nullptr : nextValueOf(*best.plan, site);
    if (value) offers.push_back({{m_records[key].misses / valuesInTurn, site.knob.kind, -heat}, &site, value});
  }
  std::ranges::stable_sort(offers, {}, &Offer::order);

  KnobChoices changes;
  std::set<int> claimed;
  for (const auto& [order, site, value] : offers) {
    if (changes.size() == mostChanges) break;
    if (std::ranges::any_of(site->reach, [&](int cluster) { return claimed.contains(cluster); })) continue;
    claimed.insert_range(site->reach);
    changes[site->knob.key] = *value;
    KnobRecord& record = m_records[site->knob.key];
    record.ratios[*value] = 1;
    ++record.misses;
  }
  return changes;
}

void KnobAgenda::giveBack(const KnobChoices& changes) {
  for (const auto& [key, value] : changes) {
    KnobRecord& record = m_records[key];
    if (record.ratios.erase(value) > 0 && record.misses > 0) --record.misses;
  }
}

void KnobAgenda::note(const KnobChoices& changes, double ratio) {
  for (const auto& [key, value] : changes) m_records[key].ratios[value] = ratio;
}

void KnobAgenda::noteFault(const std::string& key, const std::string& value) {
  m_records[key].ratios.erase(value);
  m_records[key].faulty.insert(value);
}

void KnobAgenda::noteGain(const std::string& key, const std::string& value, const std::string& old) {
  KnobRecord& record = m_records[key];
  const double ratio = std::max(record.ratios[value], 1e-6);
  record.ratios.erase(value);
  record.ratios[old] = 1;
  for (double& other : record.ratios | std::views::values) other /= ratio;
  record.misses = 0;
}

void KnobAgenda::goRoundAgain() {
  const double close = m_scope.tuning.isThorough ? 1.3 : 1.1;
  for (KnobRecord& record : m_records | std::views::values) {
    std::erase_if(record.ratios, [&](const auto& tried) { return tried.second < close; });
    record.misses = 0;
  }
}

}  // namespace fusescope
