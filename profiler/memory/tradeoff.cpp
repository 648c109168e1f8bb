#include "profiler/memory/tradeoff.h"

#include <algorithm>
#include <cmath>
#include <ranges>

#include "model/text.h"
#include "profiler/memory/budget.h"
#include "profiler/memory/figures.h"

namespace fusescope {
namespace {

/// The Job with no budget, and under ever smaller ones. Each takes less than the one before it.
std::vector<Job> planLadder(const Job& job, const Model& model, const Monitor& monitor) {
  constexpr std::size_t mostRungs = 8;
  std::size_t planned = 0;
  const auto within = [&](std::int64_t budget) {
    monitor.report({"Planning budgets", planned++, mostRungs + 1});
    if (budget == job.recipe.memory.budget) return job;
    Recipe recipe = job.recipe;
    recipe.memory.budget = budget;
    recipe.debugging.dumps.clear();  // or each rung would write its kernels
    return makeJob(job.file, model, std::move(recipe), job.inputs, monitor.stop);
  };
  const auto bytesOf = [](const Job& rung) { return static_cast<double>(memoryMapOf(*rung.plan).counted()); };

  std::vector ladder{within(0)};
  const Job smallest = within(1);
  const double least = bytesOf(smallest);
  // Each rung divides the ratio that is left, so one that lands far under its budget wastes none of the others.
  double ceiling = bytesOf(ladder.front());
  for (std::size_t left = mostRungs - 1; left > 0 && ceiling > least; --left) {
    ceiling *= std::pow(least / ceiling, 1 / static_cast<double>(left));
    Job rung = within(left == 1 ? leastBudgetFor(smallest.plan->memory->counted()) : roundedBudget(ceiling, 2));
    if (!rung.plan->memory->shortfall.empty() || bytesOf(rung) >= bytesOf(ladder.back())) continue;
    ceiling = std::min(ceiling, bytesOf(rung));
    ladder.push_back(std::move(rung));
  }
  const auto below = std::ranges::lower_bound(ladder, bytesOf(job), std::greater(), bytesOf);
  const bool isNew = below != ladder.begin() && (below == ladder.end() || bytesOf(*below) < bytesOf(job));
  if (isNew && job.plan->memory->shortfall.empty()) ladder.insert(below, job);
  return ladder;
}

}  // namespace

std::string Tradeoff::Point::strategies() const {
  std::vector<std::string_view> titles;
  for (const MemoryMap::Saving& saving : savings) {
    const std::string_view title = titleOfStrategy(saving.strategy);
    if (!std::ranges::contains(titles, title)) titles.push_back(title);
  }
  return joined(titles, ", ", std::identity());
}

Tradeoff measureTradeoff(Worker& worker, const Job& job, const Model& model, const Effort& effort,
                         const Monitor& monitor) {
  const std::vector<Job> ladder = planLadder(job, model, monitor);
  Tradeoff tradeoff{.countsTotal = job.recipe.memory.countsTotal,
                    .device = deviceOfRaces(worker, ladder.front(), monitor)};
  // Runs come in blocks of four, and within one block a busy moment passes for a difference.
  constexpr int fewestRuns = 12;
  std::vector<Timing> latencies = worker.race(ladder, effort, monitor);
  if (effort.runs == 0 && latencies.front().runs < fewestRuns)
    latencies = worker.race(ladder, {.runs = fewestRuns, .seconds = 0}, monitor);
  for (const auto& [rung, latency] : std::views::zip(ladder, latencies)) {
    const MemoryMap& map = *rung.plan->memory;
    tradeoff.points.push_back({rung.recipe.memory.budget, map.counted(), latency, map.savings});
  }
  return tradeoff;
}

}  // namespace fusescope
