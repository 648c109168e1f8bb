#include "profiler/accuracy/examiner.h"

#include <algorithm>

#include "optimizer/node_choices.h"
#include "optimizer/rewrite/rewrite.h"
#include "profiler/accuracy/calibration.h"
#include "profiler/accuracy/reference.h"
#include "profiler/accuracy/survey.h"
#include "profiler/value_names.h"

namespace fusescope {

struct Examiner::State {
  Worker& worker;
  Model edited;
  Examination examination;
  Model base;
  ReferenceRuns reference;
  std::vector<std::string> outputs;

  State(Worker& worker, Examination given, const std::stop_token& stop)
      : worker(worker),
        edited(applyEdits(given.original, given.recipe.edits)),
        examination(std::move(given)),
        base(rewriteForExport(examination.original, withoutPrecision(examination.recipe), stop).model),
        reference(examination, edited),
        outputs(namesOfValues(*edited.graph, edited.graph->outputs)) {
    examination.samples = examination.samples.orGenerated(edited, examination.recipe);
  }

  [[nodiscard]] Recipe located(const Recipe& trial) const { return withNodesLocated(trial, examination.original); }

  [[nodiscard]] Fetch fetching(const Model& tested, const Recipe& trial, const Monitor& monitor) const {
    return fetchingFrom(worker, tested, located(trial), examination.samples, monitor.stop);
  }

  Verdict judge(const std::function<std::vector<Tensor>(std::size_t sample)>& outputsOf, const ErrorBudget& budget,
                const Monitor& monitor) {
    BudgetCheck check(budget, outputs);
    for (std::size_t sample = 0; sample < examination.samples.size(); ++sample) {
      throwIfCancelled(monitor.stop);
      monitor.report({"Comparing outputs", sample, examination.samples.size()});
      const std::vector<Tensor> wanted = reference.outputsOf(sample, budget, monitor.stop);
      check.add(outputsOf(sample), wanted);
    }
    return check.verdict();
  }

  /// All but the added errors.
  AccuracyReport report(Verdict verdict, Survey survey, const Fetch& tested, const Monitor& monitor) {
    survey.run(tested, reference.fetchingInside(survey.base, monitor.stop), examination.samples,
               examination.windowBytes, "Comparing tensors", monitor);
    AccuracyReport found{.reference = reference.name(),
                         .tested = "our strict run",
                         .inputsAreGenerated = examination.samples.isGenerated(),
                         .verdict = std::move(verdict),
                         .tensors = survey.tensors(),
                         .firstOverflow = survey.firstOverflow()};
    found.warnings = found.verdict.warnings;
    if (found.inputsAreGenerated && !found.firstOverflow) found.warnings.emplace_back(generatedInputsProveLittle);
    if (!examination.golden.empty()) warnOfOtherInputs(found.reference, found);
    return found;
  }

  static void warnOfOtherInputs(const std::string& file, AccuracyReport& report) {
    if (!report.inputsAreGenerated) return;
    report.warnings.push_back(formatted(
        "{} is compared with a run on generated inputs; give those that it was made from with --inputs", file));
  }
};

Examiner::Examiner(Worker& worker, Examination examination, const std::stop_token& stop)
    : m_state(std::make_unique<State>(worker, std::move(examination), stop)) {}

Examiner::~Examiner() = default;

const Model& Examiner::base() const { return m_state->base; }

const SampleSet& Examiner::samples() const { return m_state->examination.samples; }

Retyped Examiner::retyped(const Recipe& trial, Feeding feeding) const {
  return retype(base(), m_state->examination.original, m_state->located(trial), feeding);
}

Recipe Examiner::calibrated(Recipe trial, const Monitor& monitor) {
  const Examination& examination = m_state->examination;
  return calibrateMissing(m_state->worker, examination.original, base(), std::move(trial), samples(),
                          examination.windowBytes, monitor);
}

Verdict Examiner::judge(const Recipe& trial, const Monitor& monitor) {
  return judge(retyped(trial).model, trial, monitor);
}

Verdict Examiner::judge(const Model& tested, const Recipe& trial, const Monitor& monitor) {
  StrictRun strict(m_state->worker, tested, m_state->located(trial));
  return judge([&](std::span<const Tensor> inputs) { return strict.run(inputs, monitor.stop); }, trial.budget, monitor);
}

Verdict Examiner::judge(const Run& run, const ErrorBudget& budget, const Monitor& monitor) {
  return m_state->judge([&](std::size_t sample) { return run(samples().at(sample)); }, budget, monitor);
}

std::vector<AddedError> Examiner::addedErrors(const Recipe& trial, const Monitor& monitor) {
  const Retyped twins = retyped(trial, Feeding::Exact);
  std::vector<ValueId> narrowed = variableResultsOf(*base().graph);
  std::erase_if(narrowed, [&](ValueId id) {
    const auto twin = twins.counterparts.find(base().graph->values[id].name);
    return twin == twins.counterparts.end() || twin->second == twin->first;
  });
  if (narrowed.empty()) return {};
  Survey survey(base(), twins, narrowed);
  survey.run(m_state->fetching(twins.model, trial, monitor), {}, samples(), m_state->examination.windowBytes,
             "Finding what each node adds", monitor);
  return survey.addedErrors();
}

AccuracyReport Examiner::report(const Recipe& trial, const Monitor& monitor) {
  const Retyped tested = retyped(trial);
  AccuracyReport found =
      m_state->report(judge(tested.model, trial, monitor), Survey(base(), tested, variableResultsOf(*base().graph)),
                      m_state->fetching(tested.model, trial, monitor), monitor);
  std::map<std::string, Difference> added;
  for (const AddedError& each : addedErrors(trial, monitor)) added[each.tensor] = each.difference;
  std::map<std::string, Precision> precisions;
  for (const PrecisionDecision& decision : tested.decisions) precisions[decision.result] = decision.given;
  for (TensorAccuracy& tensor : found.tensors) {
    tensor.precision = precisions[tensor.name];
    if (added.contains(tensor.name)) tensor.added = added.at(tensor.name);
  }
  found.warnings.append_range(tested.warnings);
  if (auto warning = calibrationWarning(trial)) found.warnings.push_back(std::move(*warning));
  return found;
}

AccuracyReport Examiner::reportOn(const std::filesystem::path& recorded, const ErrorBudget& budget,
                                  const Monitor& monitor) {
  const Retyped whole{m_state->edited};
  const RecordedRuns runs(recorded, whole.model);
  const Fetch fetch = [&](std::span<const std::string> tensors, std::size_t sample) {
    return runs.tensorsOf(samples().placeOf(sample), tensors);
  };
  Survey survey(whole.model, whole, variableResultsOf(*whole.model.graph, /*ofAnyType=*/true));
  std::erase_if(survey.pairings,
                [&](const Pairing& pairing) { return !runs.has(whole.model.graph->values[pairing.tested].name); });
  Verdict verdict =
      m_state->judge([&](std::size_t sample) { return fetch(m_state->outputs, sample); }, budget, monitor);
  AccuracyReport found = m_state->report(std::move(verdict), std::move(survey), fetch, monitor);
  found.tested = runs.name();
  if (m_state->examination.golden.empty()) State::warnOfOtherInputs(found.tested, found);
  return found;
}

void Examiner::saveOutputs(const Recipe& trial, const std::filesystem::path& file, bool everyTensor,
                           const Monitor& monitor) {
  const Retyped tested = retyped(trial);
  const Graph& graph = *base().graph;
  std::vector<std::string> names;
  std::vector<std::string> counterparts;
  const Survey survey(base(), tested, everyTensor ? variableResultsOf(graph) : std::vector<ValueId>());
  for (const Pairing& pairing : survey.pairings) {
    if (pairing.base == none || graph.values[pairing.base].isOutput) continue;
    names.push_back(graph.values[pairing.base].name);
    counterparts.push_back(tested.model.graph->values[pairing.tested].name);
  }
  names.append_range(m_state->outputs);
  counterparts.append_range(m_state->outputs);

  const std::vector<TensorWindow> windows =
      windowsOver(names, base(), samples().at(0), m_state->examination.windowBytes);
  const Fetch fetch = m_state->fetching(tested.model, trial, monitor);
  PolygraphyWriter writer(file, PolygraphyWriter::Kind::Outputs);
  for (std::size_t sample = 0; sample < samples().size(); ++sample) {
    monitor.report({"Saving outputs", sample, samples().size()});
    for (const TensorWindow& window : windows) writer.add(window.of(names), fetch(window.of(counterparts), sample));
    writer.endIteration();
  }
  writer.commit();
}

}  // namespace fusescope
