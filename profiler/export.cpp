#include "profiler/export.h"

#include <algorithm>
#include <bit>

#include "model/format/written_file.h"
#include "model/onnx_file.h"
#include "model/units.h"
#include "optimizer/memory/flow.h"
#include "optimizer/memory/mapping.h"
#include "optimizer/node_choices.h"
#include "optimizer/precision/choices.h"
#include "profiler/accuracy/calibration.h"
#include "profiler/runs/outline.h"
#include "profiler/tensorrt_command.h"

namespace fusescope {
namespace {

/// Rounding would hide what rewrites do, or blow it up, so they are verified without any.
Recipe rewritesAloneOf(Recipe recipe) {
  recipe.edits.outputTypes = {};
  return withoutPrecision(std::move(recipe));
}

/// Bisects on how many of the rewrites are made, which come in the order of their Decisions.
std::optional<Decision> rewriteAtFault(Verifier& verifier, const ExportRequest& request,
                                       std::vector<Decision> decisions, const Monitor& monitor) {
  std::erase_if(decisions, [](const Decision& decision) { return !decision.applied; });
  const auto steps = static_cast<std::size_t>(std::bit_width(decisions.size() + 1));
  std::size_t done = 0;
  const auto isRightWith = [&](std::size_t rewrites) {
    monitor.report({"Finding the rewrite at fault", done++, steps});
    RewriteTrial trial = request.trial;
    trial.mostRewrites = rewrites;
    return !verifier.sharesFault(
        rewriteForExport(request.model, rewritesAloneOf(request.recipe), monitor.stop, trial).model, monitor.stop);
  };
  const auto counts = std::views::iota(std::size_t{0}, decisions.size());  // with all, it is known to be wrong
  const auto fewestWrong = static_cast<std::size_t>(std::ranges::partition_point(counts, isRightWith) - counts.begin());
  if (fewestWrong == 0) return std::nullopt;
  return decisions[fewestWrong - 1];
}

/// Those of the first sample, or else usual ones.
InputShapes shapesOfExport(const ExportRequest& request) {
  const Model edited = applyEdits(request.model, request.recipe.edits);
  return request.samples.empty() ? suggestShapes(edited, request.recipe.inputShapes, request.recipe.shaping)
                                 : resolveShapes(edited, {}, request.samples[0]);
}

/// Nothing that goes wrong here keeps the file from being written.
Gains gainsOfExport(Worker& worker, const ExportRequest& request, Recipe recipe, const Monitor& monitor) {
  std::vector<Tensor> sample = request.samples.empty() ? std::vector<Tensor>() : request.samples[0];
  recipe.inputShapes = shapesOfExport(request);
  return measurePortableGain(worker, {request.source, std::move(recipe), nullptr, std::move(sample)}, request.model,
                             *request.effort, monitor);
}

/// An overflow can leave the outputs finite, as in a divisor. It is a fault if they are then far off, budget or none.
std::optional<std::string> hiddenFault(Examiner& examiner, const Recipe& recipe, const PrecisionCheck& check,
                                       const Monitor& monitor, ExportResult& result) {
  const Verdict& strict = check.verdicts.front().verdict;
  if (countsOf(result.precisions).contains(Precision::Fp16)) {
    if (const std::optional<Overflow> overflow = examiner.report(recipe, monitor).firstOverflow) {
      if (!strict.passes()) return formatted("{}; and so {}", overflow->description, strict.describe());
      result.warnings.push_back(overflow->description + "; on these inputs, the outputs still meet the budget");
    }
  }
  if (const auto& [runtime, verdict] = check.worst(); !verdict.passes())
    result.warnings.push_back(
        formatted("no budget is given, and the usual one is missed: {} on {}", verdict.describe(), runtime));
  return std::nullopt;
}

/// The rewrites first, against the original. Then the precisions, against the budget. `recipe` has its ranges.
void verifyExport(Worker& worker, const ExportRequest& request, const Recipe& recipe, const Model& exported,
                  const Monitor& monitor, ExportResult& result) {
  const Recipe wide = rewritesAloneOf(recipe);
  const bool isRetyped = wide != recipe;
  Verifier verifier(worker, request.source, request.model, wide, request.samples, request.destination.parent_path());
  const Model rewritten =
      isRetyped ? rewriteForExport(request.model, wide, monitor.stop, request.trial).model : exported;
  if (std::optional<std::string> symptom = verifier.faultOf(rewritten, monitor)) {
    ExportFault& fault =
        result.fault.emplace(std::move(*symptom), rewriteAtFault(verifier, request, result.decisions, monitor));
    if (fault.culprit) fault.place = placeOf(*fault.culprit, outlineOf(request.model));
    return;
  }
  if (isRetyped) {
    monitor.report({"Checking the precisions"});
    Examiner examiner(worker, {request.model, recipe, SampleSet(request.samples), request.golden}, monitor.stop);
    RetypedFile file(worker, examiner, recipe);
    std::optional<std::string> symptom = verifier.objectionTo(file.path());
    if (!symptom) {
      if (!request.precisionCheck) {
        file.runStrictly(monitor);
        file.runOnOnnxRuntime(monitor);
      }
      const PrecisionCheck& check = result.precisionCheck.emplace(request.precisionCheck.value_or(file.check()));
      result.warnings = check.warnings;
      symptom = check.fault();
      if (!symptom) symptom = hiddenFault(examiner, recipe, check, monitor, result);
    }
    if (symptom) result.fault = {.symptom = std::move(*symptom), .isOfPrecision = true};
  }
  result.verification = verifier.verification();
}

/// At the shapes that it is verified at. Throws if we cannot meet the budget, and warns if only we can.
std::optional<std::string> checkMemoryBudget(const ExportRequest& request, Recipe recipe, const Monitor& monitor) {
  const std::int64_t budget = recipe.memory.budget;
  if (budget == 0) return std::nullopt;
  monitor.report({"Planning"});
  recipe.inputShapes = shapesOfExport(request);
  const PlanPtr plan = makeJob(request.source, request.model, std::move(recipe), {}, monitor.stop).plan;
  memory::requireWithinBudget(*plan);
  if (!plan->memory) return "the memory budget was not checked, as what this model needs is known only in a run";
  const std::int64_t plain = memory::flowOf(*plan->model.graph).peak();
  const MemoryMap::Side& side = plan->memory->budgeted();
  if (plain + (plan->memory->countsTotal ? plan->weightBytes + side.inputs + side.outputs : 0) <= budget)
    return std::nullopt;
  return formatted(
      "the memory budget is met by our own runtime, as in a compiled library; a runtime that goes node by node needs "
      "about {} for activations",
      formatBytes(static_cast<double>(plain)));
}

/// What is known without running the file.
std::vector<std::string> warningsOfUnverified(const Model& original, const Recipe& recipe,
                                              const std::stop_token& stop) {
  if (!choosesPrecision(recipe)) return {};
  std::vector<std::string> warnings =
      retype(rewriteForExport(original, withoutPrecision(recipe), stop).model, original, recipe).warnings;
  if (const auto warning = calibrationWarning(recipe)) warnings.push_back(*warning);
  return warnings;
}

}  // namespace

std::string ExportFault::describe() const {
  if (isOfPrecision) return symptom;
  if (!culprit) return symptom + ". It is so even without any rewrite, as with a model whose outputs are random";
  return formatted("{}. The rewrite at fault is '{}' at {}", symptom, culprit->rule, place);
}

ExportResult exportModel(Worker& worker, const ExportRequest& request, const Monitor& monitor) {
  const Recipe recipe = calibrateMissing(worker, request.model, withNodesLocated(request.recipe, request.model),
                                         SampleSet(request.samples), monitor);
  const std::optional<std::string> ofMemory = checkMemoryBudget(request, recipe, monitor);
  monitor.report({"Rewriting"});
  Rewritten rewritten = rewriteForExport(request.model, recipe, monitor.stop, request.trial);
  ExportResult result{
      .before = {std::ssize(request.model.graph->nodes), format::bytesOnDisk(request.source), request.model.opset()},
      .after = {std::ssize(rewritten.model.graph->nodes), 0, rewritten.model.opset()},
      .decisions = std::move(rewritten.decisions),
      .precisions = std::move(rewritten.precisions)};

  if (request.verify) {
    verifyExport(worker, request, recipe, rewritten.model, monitor, result);
    if (result.fault) return result;
  } else {
    result.warnings = warningsOfUnverified(request.model, recipe, monitor.stop);
  }
  if (ofMemory) result.warnings.push_back(*ofMemory);
  // Before writing, as the export may take the original's place.
  if (request.verify && request.effort) result.gains = gainsOfExport(worker, request, recipe, monitor);
  if (recipe.target == "tensorrt") {
    std::vector<InputShapes> seen{shapesOfExport(request)};
    for (const std::vector<Tensor>& sample : request.samples)
      seen.push_back(resolveShapes(rewritten.model, {}, sample));
    result.buildCommand = tensorRtCommand(request.destination, rewritten.model, seen, recipe.shaping);
  }

  throwIfCancelled(monitor.stop);
  monitor.report({"Writing"});
  writeModel(rewritten.model, request.destination);
  result.after.bytes = format::bytesOnDisk(request.destination);
  return result;
}

}  // namespace fusescope
