#include "profiler/ranking.h"

#include <algorithm>
#include <array>

#include "optimizer/fusion/switches.h"
#include "optimizer/gpu/placement.h"

namespace fusescope {
namespace {

/// With only their names and occurrences. A provisional Plan has yet to be clustered, so any such rule may count there.
std::vector<PatternGain> patternsThatShape(const Job& job) {
  const bool isUnclustered = job.plan->isProvisional && job.recipe.running.backend != "onnxruntime";
  std::vector<PatternGain> patterns;
  for (const FusionSwitch& each : fusionSwitches()) {
    const std::int64_t occurrences = std::ranges::count_if(
        job.plan->decisions, [&](const Decision& decision) { return decision.applied && decision.rule == each.name; });
    const bool mayCount = isUnclustered && each.kind == FusionSwitch::Kind::Clustering && job.recipe.allows(each.name);
    if (occurrences > 0 || mayCount) patterns.push_back({std::string(each.name), occurrences});
  }
  return patterns;
}

auto rankOf(const PatternGain& each) {
  const int side = each.change().isNoise ? 0 : each.gain() > 0 ? -1 : 1;
  return std::tuple(!each.failure.empty(), side, -each.gain());
}

}  // namespace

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
      Recipe without = job.recipe;
      without.fusionOff.insert(each.pattern);
      const std::array jobs{job, makeJob(job.file, model, without, job.inputs, monitor.stop)};
      const std::vector<Timing> latencies = worker.race(jobs, effort, {monitor.stop});
      each.with = latencies.at(0);
      each.without = latencies.at(1);
    } catch (const Error& error) {
      if (error.kind() == Error::Kind::Cancelled) throw;
      each.failure = error.what();
    }
  }
  std::ranges::stable_sort(ranking, {}, rankOf);
  return ranking;
}

}  // namespace fusescope
