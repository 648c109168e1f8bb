#include "app/cli/fusion_report.h"

#include "app/cli/console.h"
#include "app/cli/reports.h"
#include "model/units.h"
#include "optimizer/fusion/switches.h"
#include "optimizer/fusion/tally.h"

namespace fusescope::cli {

void printPatternCounts(std::span<const Decision> decisions) {
  if (decisions.empty()) return;
  Table table{"Pattern", ">Applied", ">Refused", "The first refusal's reason"};
  for (const FusionSwitch& each : fusionSwitches()) {
    const Tally tally = tallyOf(decisions, each.name);
    if (tally.isEmpty()) continue;
    table.add({std::string(each.name), formatInteger(tally.applied), formatInteger(tally.refused),
               elided(tally.firstReason, 110)});
  }
  printLine();
  table.print();
}

void printRanking(std::span<const PatternGain> ranking) {
  printHeading("What each pattern is worth" + (ranking.empty() ? "" : onDevice(ranking[0].device)));
  if (ranking.empty()) {
    printLine("  No pattern applied.");
    return;
  }
  Table table{"Pattern", ">Applied", ">Without it", ">With it", ">Saves", ">±", "Time with it"};
  for (const PatternGain& each : ranking) {
    if (!each.failure.empty()) {
      table.add({each.pattern, formatInteger(each.occurrences), "", "", "", "", elided(each.failure, 80)});
      continue;
    }
    table.add({each.pattern, formatInteger(each.occurrences), formatMilliseconds(each.without.median),
               formatMilliseconds(each.with.median), formatDifference(each.gain()), formatMilliseconds(each.noise()),
               each.change().verdict()});
  }
  table.print();
}

}  // namespace fusescope::cli
