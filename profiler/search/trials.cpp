#include "profiler/search/trials.h"

#include <algorithm>
#include <cmath>

#include "model/format/written_file.h"
#include "profiler/race.h"

namespace fusescope::search {
namespace {

constexpr double secondsForTrial = 0.1;
constexpr double secondsForFinalist = 0.5;

void noteCheck(SearchTrial& trial, const PrecisionCheck& check) {
  for (const RuntimeVerdict& each : check.verdicts) {
    trial.error = std::max(trial.error, each.verdict.maxError());
    trial.share = std::max(trial.share, each.verdict.share);
  }
}

}  // namespace

Trials::Trials(Worker& worker, const SearchRequest& request, const Monitor& monitor, const TrialReport& onTrial,
               SearchResult& result)
    : m_worker(worker),
      m_request(request),
      m_monitor(monitor),
      m_onTrial(onTrial),
      m_result(result),
      m_measuresLatency(request.settings.measuresLatency) {}

std::size_t Trials::run(Examiner& examiner, const Recipe& lowered, std::span<const Remedy> remedies,
                        const std::string& label) {
  const Monitor quiet{m_monitor.stop};
  const Recipe recipe = examiner.calibrated(withRemedies(lowered, remedies, m_request.model), quiet);
  for (const SearchTrial& earlier : m_result.trials) {
    if (m_details[earlier.number].isCurrent && earlier.recipe == recipe) return earlier.number;
  }
  if (const auto best = bestSoFar();
      best && isAnswer(*best) && m_watch.seconds() >= m_request.settings.seconds.value_or(INFINITY))
    throw Error(Error::Kind::Cancelled, "time is up");

  const std::size_t number = m_result.trials.size();
  m_monitor.report({formatted("Trial {}: {}", number + 1, label)});
  RetypedFile file(m_worker, examiner, recipe);
  file.runStrictly(quiet);
  if (const Verdict& strict = file.check().verdicts[0].verdict;
      strict.passes() || (remedies.empty() && std::isfinite(strict.share))) {
    file.runOnOnnxRuntime(quiet);
  }

  const auto isLowered = [](const PrecisionDecision& each) { return each.given > Precision::Fp32; };
  m_details.push_back({inEffect(remedies), file.check(), std::ranges::any_of(file.retyped().decisions, isLowered)});
  SearchTrial& trial = m_result.trials.emplace_back(
      SearchTrial{.number = number,
                  .label = m_details.back().lowersAnything ? label : label + ", which lowers nothing",
                  .recipe = recipe,
                  .kept = m_details.back().remedies.size(),
                  .bytes = format::bytesOnDisk(file.path())});
  noteCheck(trial, file.check());
  ++m_result.runs;
  if (m_request.settings.goal == SearchGoal::Latency && std::isfinite(trial.error)) {
    for (const Timing& timing : timeInTurn({&recipe, 1}, examiner, secondsForTrial)) trial.latency = timing;
  }
  announce(number);
  return number;
}

void Trials::startAgain() {
  for (Details& details : m_details) details.isCurrent = false;
}

void Trials::refute(std::size_t number, const PrecisionCheck& check) {
  noteCheck(m_result.trials.at(number), check);
  announce(number);
}

std::size_t Trials::bestOf(std::span<const std::size_t> finalists, const Examiner& examiner) {
  if (m_measuresLatency) m_monitor.report({"Timing the best against the original"});
  std::vector<SearchTrial>& trials = m_result.trials;
  std::vector<Recipe> recipes;
  for (const std::size_t number : finalists) recipes.push_back(trials[number].recipe);
  recipes.push_back(m_result.original.recipe);
  const std::vector<Timing> timings = timeInTurn(recipes, examiner, secondsForFinalist);
  if (!timings.empty()) m_result.original.latency = timings.back();
  for (const auto& [number, timing] : std::views::zip(finalists, timings)) {
    trials[number].latency = timing;
    announce(number);
  }
  return *std::ranges::min_element(finalists, [&](std::size_t a, std::size_t b) {
    if (m_request.settings.goal == SearchGoal::Size) return trials[a].bytes < trials[b].bytes;
    const std::optional<Timing>& one = trials[a].latency;
    const std::optional<Timing>& other = trials[b].latency;
    return one && other && one->differsFrom(*other) ? one->median < other->median : costOf(a) < costOf(b);
  });
}

std::optional<std::size_t> Trials::bestSoFar() const {
  const auto rankOf = [&](std::size_t number) {
    const Details& details = m_details[number];
    return std::tuple(!details.isCurrent, !details.lowersAnything, !isAnswer(number),
                      isAnswer(number) ? costOf(number) : m_result.trials[number].share);
  };
  if (m_details.empty()) return std::nullopt;
  return std::ranges::min(std::views::iota(std::size_t{0}, m_details.size()), {}, rankOf);
}

bool Trials::isAnswer(std::size_t number) const {
  const Details& details = m_details.at(number);
  return details.isCurrent && details.lowersAnything && m_result.trials[number].passes();
}

/// Empty if latency is not measured. A device that cannot run them ends that, and not the search.
std::vector<Timing> Trials::timeInTurn(std::span<const Recipe> recipes, const Examiner& examiner, double seconds) {
  if (!m_measuresLatency) return {};
  try {
    std::vector<Job> jobs;
    for (Recipe recipe : recipes) {
      recipe.inputShapes = {};
      jobs.push_back(makeJob(m_request.source, m_request.model, recipe, examiner.samples().at(0), m_monitor.stop));
    }
    if (m_result.device.empty()) m_result.device = deviceOfRaces(m_worker, jobs[0], {m_monitor.stop});
    return m_worker.race(jobs, {.seconds = seconds}, {m_monitor.stop});
  } catch (const Error& error) {
    if (error.isInterruption()) throw;
    m_measuresLatency = false;
    m_result.warnings.push_back(formatted("latency could not be measured: {}", error.what()));
    return {};
  }
}

double Trials::costOf(std::size_t number) const {
  double cost = 0;
  for (const Remedy& remedy : m_details[number].remedies) cost += remedy.cost;
  return cost;
}

void Trials::announce(std::size_t number) const {
  if (m_onTrial) m_onTrial(m_result.trials[number]);
}

}  // namespace fusescope::search
