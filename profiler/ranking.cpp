#include "profiler/ranking.h"

#include <algorithm>
#include <array>

#include "optimizer/fusion/switches.h"
#include "optimizer/fusion/tally.h"

namespace fusescope {
namespace {

/// With only their names and occurrences. A provisional Plan has yet to be clustered, so any such rule may count there.
std::vector<PatternGain> patternsThatShape(const Job& job) {
  const bool isUnclustered = job.plan->isProvisional && job.recipe.running.backend != "onnxruntime";
  std::vector<PatternGain> patterns;
  for (const FusionSwitch& each : fusionSwitches()) {
    const std::int64_t occurrences = tallyOf(job.plan->decisions, each.name).applied;
    const bool mayCount = isUnclustered && each.kind == FusionSwitch::Kind::Clustering && isOn(job.recipe, each);
    if (occurrences > 0 || mayCount) patterns.push_back({{}, std::string(each.name), occurrences});
  }
  return patterns;
}

auto rankOf(const PatternGain& each) {
  const int side = each.isNoise ? 0 : each.gain() > 0 ? -1 : 1;
  return std::tuple(!each.failure.empty(), side, -each.gain());
}

}  // namespace

std::vector<PatternGain> rankPatterns(Worker& worker, const Job& job, const Model& model, const Effort& effort,
                                      const Monitor& monitor) {
  std::vector<PatternGain> ranking = patternsThatShape(job);
  const std::string device = deviceOfRaces(worker, job, monitor);
  for (std::size_t done = 0; PatternGain& each : ranking) {
    monitor.report({"Measuring without " + each.pattern, done++, ranking.size()});
    each.device = device;
    try {
      const Recipe without = withSwitches(job.recipe, std::array<std::string_view, 1>{each.pattern}, false);
      static_cast<Race&>(each) = raceInRounds(
          worker, {makeJob(job.file, model, without, job.inputs, monitor.stop), job}, effort, monitor.stop);
    } catch (const Error& error) {
      if (error.kind() == Error::Kind::LostLink) {
        for (PatternGain& unmeasured : ranking | std::views::drop(&each - ranking.data()))
          unmeasured.failure = error.what();
        break;
      }
      if (error.isInterruption()) throw;
      each.failure = error.what();
    }
  }
  std::ranges::stable_sort(ranking, {}, rankOf);
  return ranking;
}

}  // namespace fusescope
