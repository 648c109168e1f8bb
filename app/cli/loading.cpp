#include "app/cli/loading.h"

#include "app/cli/console.h"
#include "app/cli/reports.h"
#include "model/files.h"
#include "model/inference.h"
#include "model/onnx_file.h"
#include "model/units.h"
#include "optimizer/option_values.h"
#include "optimizer/rewrite/rewrite.h"
#include "optimizer/schedule.h"
#include "profiler/inputs.h"
#include "renderers/export.h"

namespace fusescope::cli {
namespace {

/// Calls `write` with a file in the debug folder, if the Recipe asks for this dump.
void dump(const Recipe& recipe, std::string_view what, std::string_view extension,
          const std::function<void(const std::filesystem::path&)>& write) {
  if (!recipe.debugging.dumps.contains(what)) return;
  const std::filesystem::path file =
      std::filesystem::path(recipe.debugging.folder) / formatted("{}.{}", what, extension);
  if (file.has_parent_path()) std::filesystem::create_directories(file.parent_path());
  write(file);
  log(Level::Info, "wrote " + file.string());
}

/// With every block open, and every cluster too if `openClusters`.
void dumpView(const Recipe& recipe, std::string_view view, bool openClusters, const std::function<DiagramPtr()>& draw) {
  dump(recipe, view, "svg", [&](const std::filesystem::path& file) {
    const DiagramPtr diagram = draw();
    Folds folds = Folds::allOpen(*diagram);
    for (ItemId item = 0; item < std::ssize(diagram->items) && !openClusters; ++item) {
      if (diagram->items[item].kind == Diagram::Kind::Cluster) folds.setOpen(*diagram, item, false);
    }
    exportPicture({diagram, folds}, file);
  });
}

}  // namespace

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

  dumpView(loaded.recipe, "original", false, [&] { return diagramOf(loaded.model); });
  dumpView(loaded.recipe, "optimized", false,
           [&] { return diagramOf(rewrite(loaded.model, loaded.recipe).model, loaded.model); });
  return loaded;
}

Job planned(const Loaded& loaded, std::vector<Tensor> sample) {
  Job job = makeJob(loaded.file, loaded.model, loaded.recipe, std::move(sample));
  logDecisions(job.plan->decisions, loaded.model);
  log(Level::Info, formatted("planned {}", counted(std::ssize(job.plan->clusters), "cluster")));

  const auto draw = [&] { return diagramOf(*job.plan, loaded.model); };
  dumpView(loaded.recipe, "dfp", false, draw);
  dumpView(loaded.recipe, "dfp-details", true, draw);
  dump(loaded.recipe, "schedule", "txt", [&](const auto& file) { writeFile(file, toString(*job.plan->schedule)); });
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
