#include "app/cli/memory_report.h"

#include <ranges>

#include "app/cli/console.h"
#include "app/cli/reports.h"
#include "model/units.h"
#include "profiler/memory/budget.h"

namespace fusescope::cli {
namespace {

std::string bytesIfAny(std::optional<std::int64_t> bytes) {
  return bytes ? formatBytes(static_cast<double>(*bytes)) : "";
}

void printBreakdown(const MemoryMap& map, const MemoryTaken& taken) {
  Table table = map.device ? Table{"", ">Host", ">Device", ""} : Table{"", ">", ""};
  for (const MemoryFigure& figure : figuresOf(map, taken)) {
    std::vector cells{(figure.role == MemoryFigure::Role::Part ? "  " : "") + std::string(figure.name),
                      bytesIfAny(figure.host)};
    if (map.device) cells.push_back(bytesIfAny(figure.device));
    cells.emplace_back(figure.help);
    table.add(std::move(cells));
  }
  table.print();
}

void printSavings(const MemoryMap& map) {
  if (map.savings.empty()) return;
  Table table{"Strategy", "Saving", "What it did"};
  for (const MemoryMap::Saving& saving : map.savings)
    table.add({std::string(titleOfStrategy(saving.strategy)), std::string(describeReach(saving)), saving.what});
  printLine();
  table.print();
}

void printPeak(const Plan& plan, std::size_t limit) {
  const MemoryMap& map = *plan.memory;
  const std::vector<int> alive = blocksAliveAt(map, map.peakStep);
  if (alive.empty()) return;
  Table table{"Alive", "Kind", ">Size", "During"};
  for (const int place : alive | std::views::take(limit)) {
    const MemoryMap::Block& block = map.blocks[place];
    table.add({elided(block.name, 60), std::string(nameOf(block.kind)), bytesIfAny(block.bytes), describeLife(block)});
  }
  if (alive.size() > limit) table.add({formatted("and {} more", alive.size() - limit), "", "", ""});
  printHeading("The peak is at " + describeStep(plan, map.peakStep));
  table.print();
}

}  // namespace

void printMemory(const Plan& plan, const MemoryTaken& taken, std::size_t limit) {
  const MemoryMap& map = *plan.memory;
  printBreakdown(map, taken);
  printLine();
  printLine(formatted("  Counting {}: {}. The arena is {}.", whatIsCounted(map.countsTotal), describeFit(map),
                      describeWaste(map)));
  printSavings(map);
  printPeak(plan, limit);
}

void printMemoryInBrief(const Profile& profile) {
  if (!profile.plan->memory) return;
  const MemoryMap& map = *profile.plan->memory;
  const MemoryTaken taken = MemoryTaken::of(profile);
  const std::int64_t measured = map.device ? taken.device : taken.host;
  Table table{"", "", ""};
  table.add({"Arena", bytesIfAny(map.budgeted().arena()), describeWaste(map)});
  table.add({"Total", bytesIfAny(map.budgeted().total()), "as planned, with weights, inputs and outputs"});
  if (measured > 0)
    table.add(
        {"Measured", bytesIfAny(measured), map.device ? "allocated" : "the growth of the worker's resident memory"});
  if (map.budget > 0)
    table.add({"Budget", bytesIfAny(map.budget), formatted("for {}", whatIsCounted(map.countsTotal))});
  printHeading(map.device ? "Memory on the device" : "Memory");
  table.print();
}

void printSwitchCosts(const SwitchCosts& costs) {
  Table table{"Switch", "In use", ">Without it", ">With it", ">Peak", "Time with it"};
  for (const SwitchCost& cost : costs.switches) {
    table.add({std::string(cost.which.name), cost.isInUse ? "yes" : "no", bytesIfAny(cost.bytesWithout),
               bytesIfAny(cost.bytesWith), cost.describePeak(), elided(cost.describeTime(), 80)});
  }
  printHeading("What each switch costs" + onDevice(costs.device));
  table.print();
}

void printTradeoff(const Tradeoff& tradeoff) {
  Table table{">--memory-budget", tradeoff.countsTotal ? ">Total" : ">Arena", ">Latency", "Time", "Strategies"};
  for (const Tradeoff::Point& point : tradeoff.points) {
    const bool isFree = point.budget == 0;
    table.add({spelledBytes(point.budget), bytesIfAny(point.bytes), describe(point.latency),
               isFree ? "" : tradeoff.changeOf(point).verdict(), point.strategies()});
  }
  printHeading("Latency against memory" + onDevice(tradeoff.device));
  table.print();
}

}  // namespace fusescope::cli
