#include "app/cli/loading.h"

#include "app/cli/console.h"
#include "app/cli/reports.h"
#include "model/inference.h"
#include "model/onnx_file.h"
#include "model/units.h"
#include "optimizer/option_values.h"
#include "optimizer/rewrite/rewrite.h"
#include "profiler/inputs.h"
#include "renderers/dumps.h"

namespace fusescope::cli {

std::vector<Tensor> Loaded::firstSample() const { return samples.empty() ? std::vector<Tensor>{} : samples[0].inputs; }

Model Loaded::withGivenShapes(const Model& form) const {
  if (samples.empty() && recipe.inputShapes.empty()) return form;
  return specialize(form, resolveShapes(edited, recipe.inputShapes, firstSample()));
}

Loaded load(const Arguments& arguments) {
  Loaded loaded{.file = arguments.text("MODEL"), .recipe = arguments.recipe};
  loaded.model = readModel(loaded.file);
  log(Level::Info,
      formatted("read {}: {}", loaded.file.string(), counted(std::ssize(loaded.model.graph->nodes), "node")));
  loaded.edited = applyEdits(loaded.model, loaded.recipe.edits);
  if (arguments.has("--inputs")) loaded.samples = readSamples(arguments.text("--inputs"), loaded.edited);
  dumpModelViews(loaded.model, loaded.recipe);
  return loaded;
}

Job planned(const Loaded& loaded, std::vector<Tensor> sample) {
  Job job = makeJob(loaded.file, loaded.model, loaded.recipe, std::move(sample));
  logDecisions(job.plan->decisions, loaded.model);
  log(Level::Info, formatted("planned {}", counted(std::ssize(job.plan->clusters), "cluster")));
  dumpPlanViews(*job.plan, loaded.model, loaded.recipe);
  return job;
}

Effort effortFrom(const Arguments& arguments) {
  constexpr int mostRuns = 10'000'000;
  if (!arguments.has("--runs")) return {.seconds = 2};
  try {
    return {.runs = static_cast<int>(spelling::integerFrom(arguments.text("--runs"), 1, mostRuns))};
  } catch (const Error& error) {
    throw badInput("runs: {}", error.what());
  }
}

void requireFolderOf(const std::filesystem::path& file) {
  if (file.empty() || std::filesystem::is_directory(file)) throw badInput("'{}' is not a file's name", file.string());
  if (file.has_parent_path() && !std::filesystem::is_directory(file.parent_path())) {
    throw badInput("{}: there is no folder {}", file.string(), file.parent_path().string());
  }
}

}  // namespace fusescope::cli
