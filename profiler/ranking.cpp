#include "profiler/ranking.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "optimizer/fusion/switches.h"
#include "optimizer/fusion/tally.h"
#include "optimizer/gpu/placement.h"

namespace fusescope {
namespace {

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

auto rankOf(const PatternGain& each) {
  const int side = each.change().isNoise ? 0 : each.gain() > 0 ? -1 : 1;
  return std::tuple(!each.failure.empty(), side, -each.gain());
}

}  // namespace

TimeChange PatternGain::change() const {
  return {without.median, with.median, !with.differsFrom(without) || std::abs(gain()) <= noise()};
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
      const std::array jobs{job, makeJob(job.file, model, without, job.inputs, monitor.stop)};
      // Among many races, a busy machine decides some. So one that has a winner is run again, and that one counts.
      for (int races = 0; races == 0 || (races == 1 && !each.change().isNoise); ++races) {
        const std::vector<Timing> latencies = worker.race(jobs, effort, {monitor.stop});
        each.with = latencies.at(0);
        each.without = latencies.at(1);
      }
    } catch (const Error& error) {
      if (error.kind() == Error::Kind::Cancelled) throw;
      each.failure = error.what();
    }
  }
  std::ranges::stable_sort(ranking, {}, rankOf);
  return ranking;
}

}  // namespace fusescope
