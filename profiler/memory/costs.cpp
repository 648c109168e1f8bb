#include "profiler/memory/costs.h"

#include <algorithm>

#include "model/units.h"
#include "optimizer/memory/mapping.h"
#include "optimizer/memory/strategies.h"
#include "profiler/memory/budget.h"
#include "profiler/protocol.h"

namespace fusescope {
namespace {

/// Whether two Plans with maps run the same clusters on the same blocks.
bool haveSameMemory(const Plan& a, const Plan& b) {
  const auto sizesOf = [](const MemoryMap& map) {
    return std::tuple(map.host.total(), map.budgeted().total(), map.spilledBytes);
  };
  const auto placeOf = [](const MemoryMap::Block& block) {
    return std::tie(block.kind, block.offset, block.bytes, block.firstStep, block.lastStep);
  };
  // Overlapping a swap may move no block, but it is among the savings.
  const auto deedOf = [](const MemoryMap::Saving& saving) { return std::tie(saving.strategy, saving.what); };
  return sizesOf(*a.memory) == sizesOf(*b.memory) &&
         std::ranges::equal(a.memory->blocks, b.memory->blocks, {}, placeOf, placeOf) &&
         std::ranges::equal(a.memory->savings, b.memory->savings, {}, deedOf, deedOf) &&
         protocol::digestOf(a) == protocol::digestOf(b);
}

/// Whether it is on or, if that is left to the planner, whether this Plan's map shows it at work.
bool isInUse(const MemorySwitch& which, const Job& job) {
  const MemoryChoices::Use use = job.recipe.memory.*which.use;
  if (use != MemoryChoices::Use::Auto) return use == MemoryChoices::Use::On;
  const memory::Strategies strategies = memory::strategiesOf(job.recipe);
  if (which.use == &MemoryChoices::reuse) return strategies.reuses;
  if (which.use == &MemoryChoices::inPlace) return strategies.worksInPlace;
  if (which.use == &MemoryChoices::reorder) return strategies.reorders;
  if (which.use == &MemoryChoices::overlap) return strategies.overlaps;
  return std::ranges::contains(memoryMapOf(*job.plan).savings, which.name, &MemoryMap::Saving::strategy);
}

void weighSwitch(Worker& worker, const Job& job, const Model& model, const Effort& effort, const std::stop_token& stop,
                 SwitchCost& cost) {
  Recipe flipped = job.recipe;
  flipped.memory.*cost.which.use = cost.isInUse ? MemoryChoices::Use::Off : MemoryChoices::Use::On;
  const Job other = makeJob(job.file, model, std::move(flipped), job.inputs, stop);
  const MemoryMap& map = memoryMapOf(*other.plan);
  (cost.isInUse ? cost.bytesWithout : cost.bytesWith) = map.counted();
  if (!map.shortfall.empty()) {
    cost.whyNoRace = cost.isInUse ? "the budget needs it" : "misses the budget";
  } else if (haveSameMemory(*job.plan, *other.plan)) {
    cost.whyNoRace = "changes nothing";
  } else {
    cost.race = raceInRounds(worker, cost.isInUse ? std::array{other, job} : std::array{job, other}, effort, stop);
  }
}

}  // namespace

std::string SwitchCost::describePeak() const {
  if (bytesWith == bytesWithout) return "same peak";
  return (bytesWith < bytesWithout ? "−" : "+") + formatBytes(static_cast<double>(std::abs(bytesWith - bytesWithout)));
}

std::string SwitchCost::describeTime() const {
  if (!race) return whyNoRace;
  if (race->isNoise) return "time within noise";
  return formatted("{} ({})", formatDifference(-race->gain()), race->change().verdict());
}

SwitchCosts measureSwitchCosts(Worker& worker, const Job& job, const Model& model, const Effort& effort,
                               const Monitor& monitor) {
  const std::int64_t bytes = memoryMapOf(*job.plan).counted();
  memory::requireWithinBudget(*job.plan);
  SwitchCosts costs{.device = deviceOfRaces(worker, job, monitor)};
  for (const MemorySwitch& which : memorySwitches()) {
    monitor.report({formatted("Measuring {}", which.name), costs.switches.size(), memorySwitches().size()});
    SwitchCost& cost = costs.switches.emplace_back(which, isInUse(which, job), bytes, bytes);
    try {
      weighSwitch(worker, job, model, effort, monitor.stop, cost);
    } catch (const Error& error) {
      if (error.kind() == Error::Kind::Cancelled) throw;
      cost.whyNoRace = error.what();
    }
  }
  return costs;
}

}  // namespace fusescope
