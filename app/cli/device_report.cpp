#include "app/cli/device_report.h"

#include "app/cli/console.h"
#include "app/cli/reports.h"
#include "model/units.h"

namespace fusescope::cli {

void printDevices(const RunComparison& comparison, std::size_t limit) {
  const auto ratioOf = [](const TimeChange& time) {
    return (time.isNoise ? "(within noise) " : "") + formatRatio(time);
  };
  const auto timeOf = [](double milliseconds) { return milliseconds > 0 ? formatMilliseconds(milliseconds) : ""; };
  Table table{">CPU", ">Vulkan", ">Vulkan ÷ CPU", "Cluster", "Work"};
  table.add({describe(comparison.before->latency), describe(comparison.after->latency), ratioOf(comparison.latency),
             "(the latency)"});
  for (const RunComparison::Group& group : comparison.groups | std::views::take(limit)) {
    table.add({timeOf(group.time.before), timeOf(group.time.after), ratioOf(group.time), elided(group.name, 36),
               elided(group.work, 56)});
  }
  if (comparison.groups.size() > limit) table.add({"", "", "", formatted("{} more", comparison.groups.size() - limit)});
  printHeading(
      formatted("The CPU against Vulkan{}, in alternation", onDevice(comparison.after->deviceUse.device.label())));
  table.print();
}

}  // namespace fusescope::cli
