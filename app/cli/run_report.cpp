#include "app/cli/run_report.h"

#include "app/cli/console.h"
#include "app/cli/reports.h"
#include "model/units.h"

namespace fusescope::cli {

void printComparison(const std::string& title, const RunComparison& comparison, std::size_t limit) {
  const std::string device = comparison.after->deviceUse.device.label();
  printHeading(title + (device.empty() ? "" : "," + onDevice(device)));
  Table table{">Before", ">After", ">Difference", "Verdict", "Cluster", "Work"};
  const auto timeOf = [](double milliseconds) { return milliseconds > 0 ? formatMilliseconds(milliseconds) : ""; };
  table.add({describe(comparison.before->latency), describe(comparison.after->latency),
             formatDifference(comparison.latency.difference()), comparison.latency.verdict(), "(the latency)"});
  for (const RunComparison::Group& group : comparison.groups | std::views::take(limit)) {
    table.add({timeOf(group.time.before), timeOf(group.time.after), formatDifference(group.time.difference()),
               group.time.verdict(), elided(group.name, 36), elided(group.work, 56)});
  }
  if (comparison.groups.size() > limit)
    table.add({"", "", "", "", formatted("{} more", comparison.groups.size() - limit)});
  table.print();
  for (const std::string& caveat : comparison.caveats) log(Level::Warning, "the two runs had " + caveat);
}

}  // namespace fusescope::cli
