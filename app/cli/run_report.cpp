#include "app/cli/run_report.h"

#include "app/cli/console.h"
#include "app/cli/reports.h"
#include "model/units.h"
#include "profiler/device_comparison.h"

namespace fusescope::cli {
namespace {

using Cells = std::vector<std::string>;

/// A row has the two times, what `judge` says of them, and whose they are.
void printChanges(Table table, const RunComparison& comparison, std::size_t limit, Cells (*judge)(const TimeChange&)) {
  const auto add = [&](Cells cells, const Cells& judgement, const Cells& subject) {
    cells.append_range(judgement);
    cells.append_range(subject);
    table.add(std::move(cells));
  };
  const auto timeOf = [](double milliseconds) { return milliseconds > 0 ? formatMilliseconds(milliseconds) : ""; };
  const Cells overall = judge(comparison.latency);
  add({describe(comparison.before->latency), describe(comparison.after->latency)}, overall, {"(the latency)"});
  for (const RunComparison::Group& group : comparison.groups | std::views::take(limit)) {
    add({timeOf(group.time.before), timeOf(group.time.after)}, judge(group.time),
        {elided(group.name, 36), elided(group.work, 56)});
  }
  if (comparison.groups.size() > limit)
    add(Cells(2), Cells(overall.size()), {formatted("{} more", comparison.groups.size() - limit)});
  table.print();
}

}  // namespace

void printComparison(const std::string& title, const RunComparison& comparison, std::size_t limit) {
  const std::string device = comparison.after->deviceUse.device.label();
  printHeading(title + (device.empty() ? "" : "," + onDevice(device)));
  printChanges({">Before", ">After", ">Difference", "Verdict", "Cluster", "Work"}, comparison, limit,
               [](const TimeChange& time) { return Cells{formatDifference(time.difference()), time.verdict()}; });
  for (const std::string& caveat : comparison.caveats) log(Level::Warning, "the two runs had " + caveat);
}

void printDevices(const RunComparison& comparison, std::size_t limit) {
  printHeading(
      formatted("The CPU against Vulkan{}, in alternation", onDevice(comparison.after->deviceUse.device.label())));
  printChanges({">CPU", ">Vulkan", ">Vulkan ÷ CPU", "Cluster", "Work"}, comparison, limit, [](const TimeChange& time) {
    return Cells{(time.isNoise ? "(within noise) " : "") + formatRatio(time)};
  });
}

}  // namespace fusescope::cli
