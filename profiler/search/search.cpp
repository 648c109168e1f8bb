// The course of a search: what is free first, then remedies, and last the samples that were held out.
#include "profiler/search/search.h"

#include <algorithm>
#include <cmath>

#include "model/format/written_file.h"
#include "model/units.h"
#include "optimizer/node_choices.h"
#include "optimizer/precision/choices.h"
#include "profiler/runs/outline.h"
#include "profiler/search/strategies.h"
#include "profiler/search/trials.h"
#include "profiler/search/variants.h"

namespace fusescope {
namespace search {
namespace {

void requireSensible(const SearchSettings& settings) {
  const auto namesOf = [](std::span<const Precision> all) {
    return joined(all, ", ", [](Precision each) { return nameOf(each); });
  };
  if (!std::ranges::contains(searchTargets(), settings.to))
    throw badInput("a search lowers to one of {}, and not to {}", namesOf(searchTargets()), nameOf(settings.to));
  if (const std::vector<Precision> higher = fallbacksFrom(settings.to);
      settings.fallback && !std::ranges::contains(higher, *settings.fallback)) {
    throw badInput("{} is no fallback from {}; choose among {}", nameOf(*settings.fallback), nameOf(settings.to),
                   namesOf(higher));
  }
  if (settings.heldOutShare < 0 || settings.heldOutShare >= 1)
    throw badInput("the share of samples to hold out must be at least 0 and under 1, and is {}", settings.heldOutShare);
}

/// Those for the search, and those held out. The latter are spread evenly, as samples often come sorted by kind.
std::pair<SampleSet, SampleSet> splitSamples(const SampleSet& all, double share) {
  const std::size_t count = all.size();
  if (count < 2 || share <= 0) return {all, {}};
  const std::size_t held = std::clamp<std::size_t>(std::llround(share * static_cast<double>(count)), 1, count - 1);
  std::vector<std::size_t> seen;
  std::vector<std::size_t> unseen;
  for (std::size_t place = 0; place < count; ++place)
    ((place + 1) * held / count > place * held / count ? unseen : seen).push_back(place);
  return {all.subset(seen), all.subset(unseen)};
}

/// With dynamic ones, calibration only guides how weights are rounded, and every method gives the same.
bool hasStaticScales(const Model& model) {
  return std::ranges::contains(model.graph->nodes, "QuantizeLinear", &Node::op);
}

std::string reasonFor(const Remedy& remedy, const SearchSettings& settings) {
  if (!remedy.addedError)
    return formatted("it is among the {} nodes", settings.direction == SearchDirection::Forward ? "first" : "last");
  if (remedy.isUrgent())  // integers saturate, so then it is the model's own type that overflows
    return formatted("it overflows {}, or reads what does", settings.to == Precision::Bf16 ? "bf16" : "fp16");
  return formatted("it adds an error of {} in {}", formatNumber(*remedy.addedError), nameOf(settings.to));
}

class Search {
 public:
  Search(Worker& worker, const SearchRequest& request, const Monitor& monitor, const TrialReport& onTrial)
      : m_worker(worker),
        m_request(request),
        m_settings(request.settings),
        m_monitor(monitor),
        m_lowered(withNodesLocated(request.recipe, request.model)),
        m_trials(worker, request, monitor, onTrial, m_result) {
    m_lowered.precisions.types.all = nameOf(m_settings.to);
    m_result.settings = m_settings;
    m_result.original = {
        .label = "the original", .recipe = withoutPrecision(m_lowered), .bytes = format::bytesOnDisk(request.source)};
    std::tie(m_seen, m_unseen) = splitSamples(request.samples, m_settings.heldOutShare);
  }

  SearchResult run() {
    try {
      searchOn(m_seen);
      judgeHeldOut();
      if (m_result.heldOut && !m_result.heldOut->passes() && !m_result.wasStopped) searchAgainOnAll();
    } catch (const Error& error) {
      if (!error.isInterruption()) throw;
      if (error.kind() == Error::Kind::LostLink) {
        if (m_result.trials.empty()) throw;
        m_result.warnings.push_back(formatted("{}, so the search ended with the trials that it had", error.what()));
      }
      m_result.wasStopped = true;
      m_result.best = m_trials.bestSoFar();
    }
    if (m_result.best) describeBest(*m_result.best);
    return std::move(m_result);
  }

 private:
  [[nodiscard]] Examination examinationOf(const SampleSet& samples) const {
    return {m_request.model, m_lowered, samples, m_request.golden};
  }

  /// Sets the best trial.
  void searchOn(const SampleSet& samples) {
    m_examiner.emplace(m_worker, examinationOf(samples), m_monitor.stop);
    std::vector<std::size_t> finalists;
    try {
      finalists = findFinalists();
    } catch (const Error& error) {
      if (error.kind() != Error::Kind::Cancelled || m_monitor.stop.stop_requested()) throw;
      m_result.wasStopped = true;  // only time is up, so the answer is still timed and tried on the other samples
    }
    const std::size_t best = m_trials.bestSoFar().value();
    if (finalists.empty() && m_trials.isAnswer(best)) finalists = {best};
    if (m_settings.goal == SearchGoal::Size) {  // with few weights, a trial on the way can be smaller than the last
      for (const SearchTrial& trial : m_result.trials) {
        if (m_trials.isAnswer(trial.number) && trial.bytes < m_result.trials[finalists.at(0)].bytes)
          finalists[0] = trial.number;
      }
    }
    m_result.best = finalists.empty() ? best : m_trials.bestOf(finalists, *m_examiner);
  }

  /// An answer for each range of weights, or only the first that needs no remedy at all.
  std::vector<std::size_t> findFinalists() {
    std::vector<std::size_t> starts;
    for (const std::string& range : weightRangesToTry(m_lowered)) {
      if (!starts.empty() && range == "reduced" && !m_trials.detailsOf(starts[0]).check.saturates) break;
      starts.push_back(closestWithoutRemedies(range));
      if (m_trials.isAnswer(starts.back())) return {starts.back()};
    }
    std::vector<std::size_t> finalists;
    const auto shareOf = [&](std::size_t number) { return m_result.trials[number].share; };
    const std::size_t closest = std::ranges::min(starts, {}, shareOf);
    for (const std::size_t start : starts) {
      if (start != closest && m_trials.detailsOf(start).check.saturates) continue;  // every product would have to go
      const std::optional<std::size_t> end = remedied(start);
      if (!end || !m_trials.isAnswer(*end)) continue;
      // The first range is the better one, unless the other spares some remedies.
      if (finalists.empty() || m_trials.costOf(*end) < m_trials.costOf(finalists[0])) finalists.push_back(*end);
    }
    return finalists;
  }

  /// Every node is lowered, with one method of calibration after another until the budget is met.
  std::size_t closestWithoutRemedies(const std::string& weightRange) {
    std::optional<std::size_t> closest;
    for (const Calibration& calibration : calibrationsToTry(m_lowered.precisions.calibration)) {
      Recipe recipe = m_lowered;
      recipe.precisions.weightRange = weightRange;
      recipe.precisions.calibration = calibration;
      recipe = m_examiner->calibrated(std::move(recipe), m_monitor);
      const bool isCalibrated = recipe.precisions.calibration.ranges != calibration.ranges &&
                                hasStaticScales(m_examiner->retyped(recipe).model);
      const std::string label =
          formatted("all in {}{}{}", nameOf(m_settings.to), isCalibrated ? ", by " + describeMethod(calibration) : "",
                    weightRange == m_lowered.precisions.weightRange ? "" : ", 7-bit weights");
      const std::size_t number = m_trials.run(*m_examiner, recipe, {}, label);
      if (!m_trials.detailsOf(number).lowersAnything)
        throw badInput("no node of this model can be in {}, or the Recipe spares them all", nameOf(m_settings.to));
      if (!closest || m_result.trials[number].share < m_result.trials[*closest].share) closest = number;
      if (!isCalibrated || m_trials.isAnswer(number)) break;
    }
    return closest.value();
  }

  /// The trial at which the method ends.
  std::optional<std::size_t> remedied(std::size_t start) {
    const Recipe lowered = m_result.trials[start].recipe;  // a copy, as more trials move them
    const Remedies choices(*m_examiner, lowered, m_settings);
    const bool isRanked = m_settings.method == SearchMethod::WorstFirst;
    if (isRanked) m_monitor.report({"Finding the error that each node adds"});
    const std::vector<Remedy> remedies =
        isRanked ? choices.mostPromisingFirst(m_result.runs, m_monitor) : choices.alongGraph();
    const auto trialOf = [&](const Selection& selection, const std::string& label) {
      std::vector<Remedy> taken;
      for (const std::size_t place : selection) taken.push_back(remedies[place]);
      return m_trials.run(*m_examiner, lowered, taken, label);
    };
    const Attempt attempt = [&](const Selection& selection, const std::string& label) {
      const std::size_t number = trialOf(selection, label);
      return m_result.trials[number].passes();
    };
    const auto urgent =
        static_cast<std::size_t>(std::ranges::find_if_not(remedies, &Remedy::isUrgent) - remedies.begin());
    const std::optional<Selection> found = isRanked ? worstFirst(remedies.size(), urgent, attempt)
                                           : m_settings.method == SearchMethod::Bisect
                                               ? bisect(remedies.size(), m_settings.direction, attempt)
                                               : linear(remedies.size(), m_settings.direction, attempt);
    return found.transform([&](const Selection& selection) { return trialOf(selection, ""); });
  }

  void judgeHeldOut() {
    const std::size_t best = m_result.best.value();
    if (m_unseen.empty() || !m_trials.isAnswer(best)) return;
    m_monitor.report({"Trying the samples that were held out"});
    Examination examination = examinationOf(m_unseen);
    examination.recipe = m_result.trials[best].recipe;
    m_heldOutCheck = checkPrecisions(m_worker, examination, {m_monitor.stop});
    m_result.heldOut = m_heldOutCheck.worst().verdict;
  }

  /// A file that is known to miss the budget on one of the user's samples is no answer.
  void searchAgainOnAll() {
    m_result.warnings.push_back(
        formatted("the first answer missed the budget on the {} held out, where {}; so the search went on with all "
                  "samples, and other inputs may miss it too",
                  counted(static_cast<std::int64_t>(m_unseen.size()), "sample"), m_result.heldOut->describe()));
    m_result.heldOut.reset();
    m_result.heldOutWereSeen = true;
    m_trials.refute(m_result.best.value(), m_heldOutCheck);
    m_trials.startAgain();
    searchOn(m_request.samples);
    judgeHeldOut();
  }

  void describeBest(std::size_t best) {
    const Trials::Details& details = m_trials.detailsOf(best);
    const Recipe& recipe = m_result.trials[best].recipe;
    m_result.isMet = m_trials.isAnswer(best);
    m_result.check = details.check;
    m_result.verdict = details.check.worst().verdict;
    if (m_examiner) m_result.decisions = m_examiner->retyped(recipe).decisions;
    const NodeOutline outline = outlineOf(m_request.model);
    for (const Remedy& remedy : details.remedies) {
      KeptNode& kept = m_result.kept.emplace_back(KeptNode{.nodes = remedy.nodes,
                                                           .label = labelIn(outline, remedy.nodes[0]),
                                                           .precision = remedy.precision,
                                                           .reason = reasonFor(remedy, m_settings)});
      for (const NodePath& node : remedy.nodes) kept.names.push_back(outline.at(node).key());
    }
    m_result.warnings.append_range(details.check.warnings);
    noteChanges(recipe.precisions);
    noteOutcome(m_result.trials[best]);
    warnOfLittleEvidence();
  }

  void noteOutcome(const SearchTrial& best) {
    const Layered& own = m_lowered.precisions.types;
    if (!m_result.isMet && (!own.byNode.empty() || !own.byType.empty()))
      m_result.warnings.emplace_back(
          "the search leaves your own choices for nodes and types alone; they may be the cause");
    if (!m_result.isMet) return;
    if (m_settings.goal == SearchGoal::Size && best.bytes > m_result.original.bytes)
      m_result.warnings.emplace_back("the answer is larger than the original");
    const double whole = m_result.errorWithAllLowered();
    if (best.kept > 0 && whole < 1)
      m_result.notes.push_back(formatted("with no node kept, the max-error is {}", formatNumber(whole)));
  }

  void noteChanges(const Precisions& found) {
    const Precisions& given = m_lowered.precisions;
    if (found.weightRange != given.weightRange) {
      m_result.notes.emplace_back(
          "weight-range is reduced: this processor lacks VNNI, so with 8-bit weights ONNX Runtime can saturate, and "
          "our own kernels are slower");
    }
    if (describeMethod(found.calibration) != describeMethod(given.calibration)) {
      m_result.notes.push_back(formatted("calibration is by {}, which used less of the budget than {}",
                                         describeMethod(found.calibration), describeMethod(given.calibration)));
    }
  }

  void warnOfLittleEvidence() {
    std::vector<std::string>& warnings = m_result.warnings;
    if (m_request.samples.empty() || m_request.samples.isGenerated()) {
      warnings.emplace_back(
          "the search ran on generated inputs, so real ones may be further off: give some with --inputs");
    } else if (m_request.samples.size() == 1) {
      warnings.emplace_back("with a single sample none can be held out, so other inputs may be further off: give more");
    } else if (m_result.heldOut && !m_result.heldOut->passes()) {
      warnings.push_back("on the samples that were held out, " + m_result.heldOut->describe());
    }
    if (m_result.isMet && !std::ranges::contains(m_result.decisions, m_settings.to, &PrecisionDecision::given))
      warnings.push_back(formatted("the budget leaves no node in {}", nameOf(m_settings.to)));
  }

  Worker& m_worker;
  const SearchRequest& m_request;
  const SearchSettings& m_settings;
  const Monitor& m_monitor;
  Recipe m_lowered;  ///< the user's, with the target for the whole model
  SampleSet m_seen;
  SampleSet m_unseen;
  std::optional<Examiner> m_examiner;
  PrecisionCheck m_heldOutCheck;
  SearchResult m_result;
  Trials m_trials;
};

}  // namespace
}  // namespace search

SearchResult searchPrecisions(Worker& worker, const SearchRequest& request, const Monitor& monitor,
                              const TrialReport& onTrial) {
  search::requireSensible(request.settings);
  return search::Search(worker, request, monitor, onTrial).run();
}

}  // namespace fusescope
