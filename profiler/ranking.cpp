#include "profiler/ranking.h"

#include <algorithm>
#include <array>
#include <chrono>
#include <cmath>

#include "optimizer/fusion/switches.h"
#include "optimizer/fusion/tally.h"
#include "optimizer/gpu/placement.h"

namespace fusescope {
namespace {

constexpr std::size_t fewestRounds = 6;

/// With only their names and occurrences. A provisional Plan has yet to be clustered, so any such rule may count there.
std::vector<PatternGain> patternsThatShape(const Job& job) {
  const bool isUnclustered = job.plan->isProvisional && job.recipe.running.backend != "onnxruntime";
  std::vector<PatternGain> patterns;
  for (const FusionSwitch& each : fusionSwitches()) {
    const std::int64_t occurrences = tallyOf(job.plan->decisions, each.name).applied;
    const bool mayCount = isUnclustered && each.kind == FusionSwitch::Kind::Clustering && isOn(job.recipe, each);
    if (occurrences > 0 || mayCount) patterns.push_back({std::string(each.name), occurrences});
  }
  return patterns;
}

/// `jobs` are without the pattern, and with it.
void raceInRounds(Worker& worker, const std::array<Job, 2>& jobs, const Effort& effort, const std::stop_token& stop,
                  PatternGain& result) {
  constexpr int runsInRound = 3;
  constexpr std::size_t mostRounds = 200;
  using Clock = std::chrono::steady_clock;
  std::vector<double> off;
  std::vector<double> on;
  Clock::time_point start;
  const auto isEnough = [&](int runs) {
    if (effort.runs > 0) return runs >= effort.runs;
    const bool isLate = std::chrono::duration<double>(Clock::now() - start).count() >= 2 * effort.seconds;
    // Among few rounds, a single disturbed one hides a gain that the others agree on.
    const bool isOpen = result.isNoise && std::abs(result.gain()) > result.noise() && off.size() < 2 * fewestRounds;
    return off.size() >= mostRounds || (off.size() >= fewestRounds && isLate && !isOpen);
  };
  int runs = 0;
  while (!isEnough(runs)) {
    const int count = effort.runs > 0 ? std::min(runsInRound, effort.runs - runs) : runsInRound;
    const std::vector<Timing> latencies = worker.race(jobs, {.runs = count, .seconds = 0}, {stop});
    if (runs == 0) start = Clock::now();  // the first has compiled them
    off.push_back(latencies.at(0).median);
    on.push_back(latencies.at(1).median);
    runs += count;
    result.setRounds(off, on);
  }
  result.without.runs = result.with.runs = runs;
}

auto rankOf(const PatternGain& each) {
  const int side = each.isNoise ? 0 : each.gain() > 0 ? -1 : 1;
  return std::tuple(!each.failure.empty(), side, -each.gain());
}

}  // namespace

// A sign test: one side must win two standard deviations more rounds than chance would give it. Below 1%, the placement
// of code and data decides, as it stays the same in every round.
void PatternGain::setRounds(std::span<const double> off, std::span<const double> on) {
  const auto savings = std::views::zip_transform(std::minus(), off, on) | std::ranges::to<std::vector>();
  without = Timing::of(off);
  with = Timing::of(on);
  saving = Timing::of(savings);
  const auto rounds = static_cast<double>(savings.size());
  const auto agreeing = std::ranges::count_if(savings, [&](double each) { return each * gain() > 0; });
  isNoise = savings.size() < fewestRounds || static_cast<double>(agreeing) < (rounds / 2) + std::sqrt(rounds) ||
            std::abs(gain()) <= std::max(noise(), 0.01 * without.median);
}

std::vector<PatternGain> rankPatterns(Worker& worker, const Job& job, const Model& model, const Effort& effort,
                                      const Monitor& monitor) {
  std::vector<PatternGain> ranking = patternsThatShape(job);
  // Which device Vulkan takes shows only in a run.
  const std::string device = gpu::usesVulkan(job.recipe.running)           ? worker.run(job, monitor).profile.device()
                             : job.recipe.running.backend == "onnxruntime" ? "ONNX Runtime"
                                                                           : "";
  for (std::size_t done = 0; PatternGain& each : ranking) {
    if (monitor.report) monitor.report({"Measuring without " + each.pattern, done++, ranking.size()});
    each.device = device;
    try {
      const Recipe without = withSwitches(job.recipe, std::array<std::string_view, 1>{each.pattern}, false);
      raceInRounds(worker, {makeJob(job.file, model, without, job.inputs, monitor.stop), job}, effort, monitor.stop,
                   each);
    } catch (const Error& error) {
      if (error.kind() == Error::Kind::Cancelled) throw;
      each.failure = error.what();
    }
  }
  std::ranges::stable_sort(ranking, {}, rankOf);
  return ranking;
}

}  // namespace fusescope
