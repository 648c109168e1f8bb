#include "renderers/report/phase_section.h"

#include <nlohmann/json.hpp>

#include <ranges>

#include "model/units.h"
#include "profiler/phase_times.h"
#include "renderers/report/sections.h"

namespace fusescope::report {
namespace {

std::vector<PhaseTime> phaseTimesIn(const Report& report) {
  if (!report.plan) return {};
  const std::vector times(std::from_range,
                          report.run->clusters | std::views::transform(&MeasuredCluster::milliseconds));
  return phaseTimesOf(*report.plan, times);
}

}  // namespace

Section phasesOf(const Report& report) {
  Table table{{"Phase", ">Time", ">Share", ">Clusters"}};
  for (const PhaseTime& time : phaseTimesIn(report)) {
    Table::Row& row = table.rows.emplace_back();
    row.cells = {{titleOf(time.phase)},
                 figureCell(time.milliseconds, formatMilliseconds),
                 shareCell(time.share),
                 {.text = formatInteger(time.clusters), .number = time.clusters}};
    for (const auto& [place, cluster] : std::views::enumerate(report.plan->clusters)) {
      if (cluster.phase == time.phase) row.clusters.push_back(static_cast<int>(place));
    }
  }
  if (table.rows.empty()) return {};
  return {"phases", "Training step", {Paragraph{"The sums of the clusters' times.", Tone::Muted}, std::move(table)}};
}

void addPhases(const Report& report, Json& keys) {
  const std::vector<PhaseTime> times = phaseTimesIn(report);
  if (times.empty()) return;
  for (const PhaseTime& time : times) keys["phases_ms"][keyOf(time.phase)] = time.milliseconds;
  for (std::size_t place = 0; place < report.run->clusters.size(); ++place)
    keys["clusters"][place]["phase"] = keyOf(report.plan->clusters.at(place).phase);
}

}  // namespace fusescope::report
