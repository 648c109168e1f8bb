#include "profiler/tuning/output_check.h"

#include <algorithm>

#include "model/units.h"
#include "optimizer/training/narrowing.h"
#include "profiler/accuracy/deviation.h"

namespace fusescope {

std::string failureOfCandidate(const std::function<void()>& work) {
  try {
    work();
  } catch (const Error& error) {
    if (error.isInterruption()) throw;
    return error.what();
  }
  return {};
}

// The rewrites may have used up some of the tolerance. But where numbers are narrow, a sum that is taken in another
// order rounds to the next one here and there, and that alone is more than it.
double toleranceFor(const Plan& plan, double tolerance) {
  const auto mayRound = [](const Knob& knob) { return std::ranges::contains(knob.values, narrowImplementation); };
  if (std::ranges::any_of(plan.knobs, mayRound)) return std::max(tolerance, narrowTolerance);
  const bool isNarrow = std::ranges::any_of(plan.clusters, [](const Cluster& cluster) {
    return cluster.precision.starts_with("fp16") || cluster.precision.starts_with("bf16") ||
           cluster.precision.starts_with("int8");
  });
  return isNarrow ? 10 * tolerance : tolerance / 4;
}

OutputCheck::OutputCheck(TuningBench& bench, KnobAgenda& agenda, std::vector<std::string>& faults,
                         std::vector<Tensor> untuned, double tolerance)
    : m_bench(&bench), m_agenda(&agenda), m_faults(&faults), m_untuned(std::move(untuned)), m_tolerance(tolerance) {}

std::string OutputCheck::faultOf(const KnobChoices& choices, const Monitor& monitor) const {
  std::vector<Tensor> outputs;
  std::string failure = failureOfCandidate([&] { outputs = m_bench->outputs(choices, monitor); });
  for (std::size_t place = 0; failure.empty() && place < m_untuned.size(); ++place) {
    const double error = deviationOf(outputs.at(place), m_untuned[place]).relative;
    if (error > m_tolerance)
      failure =
          formatted("output {} is off by {}, and may be by {}", place, formatNumber(error), formatNumber(m_tolerance));
  }
  return failure;
}

KnobChoices OutputCheck::soundPartOf(const KnobChoices& base, const KnobChoices& changes,
                                     const Monitor& monitor) const {
  const std::string fault = faultOf(withChanges(base, changes), monitor);
  if (fault.empty()) return changes;
  if (changes.size() == 1) {
    const auto& [key, value] = *changes.begin();
    m_agenda->noteFault(key, value);
    m_faults->push_back(formatted("{}={}: {}", key, value, fault));
    return {};
  }
  // The second half is tried on top of the first, as errors add up.
  const auto middle = std::next(changes.begin(), std::ssize(changes) / 2);
  const KnobChoices first = soundPartOf(base, KnobChoices(changes.begin(), middle), monitor);
  return withChanges(first, soundPartOf(withChanges(base, first), KnobChoices(middle, changes.end()), monitor));
}

}  // namespace fusescope
