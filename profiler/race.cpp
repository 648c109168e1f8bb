#include "profiler/race.h"

#include <algorithm>
#include <cmath>
#include <ranges>

#include "model/stopwatch.h"
#include "optimizer/gpu/placement.h"

namespace fusescope {
namespace {

constexpr std::size_t fewestRounds = 6;

}  // namespace

// A sign test: one side must win two standard deviations more rounds than chance would give it. Below 1%, the placement
// of code and data decides, as it stays the same in every round.
void Race::setRounds(std::span<const double> off, std::span<const double> on) {
  const auto savings = std::views::zip_transform(std::minus(), off, on) | std::ranges::to<std::vector>();
  without = Timing::of(off);
  with = Timing::of(on);
  saving = Timing::of(savings);
  const auto rounds = static_cast<double>(savings.size());
  const auto agreeing = std::ranges::count_if(savings, [&](double each) { return each * gain() > 0; });
  isNoise = savings.size() < fewestRounds || static_cast<double>(agreeing) < (rounds / 2) + std::sqrt(rounds) ||
            std::abs(gain()) <= std::max(noise(), 0.01 * without.median);
}

Race raceInRounds(Worker& worker, const std::array<Job, 2>& jobs, const Effort& effort, const std::stop_token& stop) {
  constexpr int runsInRound = 3;
  constexpr std::size_t mostRounds = 200;
  Race result;
  std::vector<double> off;
  std::vector<double> on;
  Stopwatch watch;
  const auto isEnough = [&](int runs) {
    if (effort.runs > 0) return runs >= effort.runs;
    const bool isLate = watch.seconds() >= 2 * effort.seconds;
    // Among few rounds, a single disturbed one hides a gain that the others agree on.
    const bool isOpen = result.isNoise && std::abs(result.gain()) > result.noise() && off.size() < 2 * fewestRounds;
    return off.size() >= mostRounds || (off.size() >= fewestRounds && isLate && !isOpen);
  };
  int runs = 0;
  while (!isEnough(runs)) {
    const int count = effort.runs > 0 ? std::min(runsInRound, effort.runs - runs) : runsInRound;
    const std::vector<Timing> latencies = worker.race(jobs, {.runs = count, .seconds = 0}, {stop});
    if (runs == 0) watch = {};  // the first has compiled them
    off.push_back(latencies.at(0).median);
    on.push_back(latencies.at(1).median);
    runs += count;
    result.setRounds(off, on);
  }
  result.without.runs = result.with.runs = runs;
  return result;
}

std::string deviceOfRaces(Worker& worker, const Job& job, const Monitor& monitor) {
  const Running& running = job.recipe.running;
  if (gpu::usesVulkan(running) || !running.remote.empty()) return worker.run(job, monitor).profile.device();
  return running.backend == "onnxruntime" ? "ONNX Runtime" : "";
}

}  // namespace fusescope
