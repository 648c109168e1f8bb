#include "profiler/export.h"

#include <algorithm>
#include <bit>

#include "model/format/written_file.h"
#include "model/onnx_file.h"
#include "profiler/runs/outline.h"

namespace fusescope {
namespace {

/// Bisects on how many of the rewrites are made, which come in the order of their Decisions.
std::optional<Decision> rewriteAtFault(Verifier& verifier, const ExportRequest& request,
                                       std::vector<Decision> decisions, const Monitor& monitor) {
  std::erase_if(decisions, [](const Decision& decision) { return !decision.applied; });
  const auto steps = static_cast<std::size_t>(std::bit_width(decisions.size() + 1));
  std::size_t done = 0;
  const auto isRightWith = [&](std::size_t rewrites) {
    if (monitor.report) monitor.report({"Finding the rewrite at fault", done++, steps});
    RewriteTrial trial = request.trial;
    trial.mostRewrites = rewrites;
    return !verifier.sharesFault(rewriteForExport(request.model, request.recipe, monitor.stop, trial).model,
                                 monitor.stop);
  };
  const auto counts = std::views::iota(std::size_t{0}, decisions.size());  // with all, it is known to be wrong
  const auto fewestWrong = static_cast<std::size_t>(std::ranges::partition_point(counts, isRightWith) - counts.begin());
  if (fewestWrong == 0) return std::nullopt;
  return decisions[fewestWrong - 1];
}

/// Nothing that goes wrong here keeps the file from being written.
Gains gainsOfExport(Worker& worker, const ExportRequest& request, const Monitor& monitor) {
  Recipe recipe = request.recipe;
  std::vector<Tensor> sample = request.samples.empty() ? std::vector<Tensor>() : request.samples[0];
  const Model edited = applyEdits(request.model, recipe.edits);
  recipe.inputShapes =
      sample.empty() ? suggestShapes(edited, recipe.inputShapes, recipe.shaping) : resolveShapes(edited, {}, sample);
  return measurePortableGain(worker, {request.source, std::move(recipe), nullptr, std::move(sample)}, request.model,
                             *request.effort, monitor);
}

}  // namespace

std::string ExportFault::describe() const {
  if (!culprit) return symptom + ". It is so even without any rewrite, as with a model whose outputs are random";
  return formatted("{}. The rewrite at fault is '{}' at {}", symptom, culprit->rule, place);
}

ExportResult exportModel(Worker& worker, const ExportRequest& request, const Monitor& monitor) {
  if (monitor.report) monitor.report({"Rewriting"});
  Rewritten rewritten = rewriteForExport(request.model, request.recipe, monitor.stop, request.trial);
  ExportResult result{
      .before = {std::ssize(request.model.graph->nodes), format::bytesOnDisk(request.source), request.model.opset()},
      .after = {std::ssize(rewritten.model.graph->nodes), 0, rewritten.model.opset()},
      .decisions = std::move(rewritten.decisions)};

  if (request.verify) {
    Verifier verifier(worker, request.source, request.model, request.recipe, request.samples,
                      request.destination.parent_path());
    if (std::optional<std::string> symptom = verifier.faultOf(rewritten.model, monitor)) {
      ExportFault& fault =
          result.fault.emplace(std::move(*symptom), rewriteAtFault(verifier, request, result.decisions, monitor));
      if (fault.culprit) fault.place = placeOf(*fault.culprit, outlineOf(request.model));
      return result;
    }
    result.verification = verifier.verification();
  }
  // Before writing, as the export may take the original's place.
  if (request.verify && request.effort) result.gains = gainsOfExport(worker, request, monitor);

  throwIfCancelled(monitor.stop);
  if (monitor.report) monitor.report({"Writing"});
  writeModel(rewritten.model, request.destination);
  result.after.bytes = format::bytesOnDisk(request.destination);
  return result;
}

}  // namespace fusescope
