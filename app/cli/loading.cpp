#include "app/cli/loading.h"

#include "app/cli/console.h"
#include "app/cli/reports.h"
#include "model/inference.h"
#include "model/onnx_file.h"
#include "model/units.h"
#include "optimizer/gpu/placement.h"
#include "optimizer/option_values.h"
#include "optimizer/rewrite/rewrite.h"
#include "optimizer/ships_on.h"
#include "profiler/accuracy/calibration.h"
#include "profiler/dimensions.h"
#include "profiler/settling.h"
#include "renderers/dumps.h"

namespace fusescope::cli {
namespace {

void loadSamples(const Arguments& arguments, SampleLoading loading, Loaded& loaded) {
  const std::vector<std::string> sources = arguments.list("--inputs");
  if (loading == SampleLoading::OnDemand) {
    loaded.sampleSet = SampleSet::inFiles(sources, loaded.edited, loaded.recipe);
  } else if (!sources.empty()) {
    loaded.samples = readSamples(sources, loaded.edited, loaded.recipe);
    loaded.sampleSet =
        SampleSet(loaded.samples | std::views::transform(&Sample::inputs) | std::ranges::to<std::vector>());
  }
  loaded.choice = withAbsolutePaths({sources, chosenSample(arguments, loaded.sampleSet.size())});
  if (!loaded.samples.empty() && !arguments.has("--golden"))  // that pairs up with them in their own order
    std::ranges::rotate(loaded.samples, loaded.samples.begin() + static_cast<std::ptrdiff_t>(loaded.choice.current));
}

void calibrate(const Arguments& arguments, Loaded& loaded) {
  Worker worker;  // its process starts only if a range is missing
  loaded.recipe = calibrateMissing(worker, loaded.model, loaded.recipe, loaded.sampleSet, terminalMonitor());
  arguments.calibrated = loaded.recipe.precisions.calibration;
  if (const auto warning = calibrationWarning(loaded.recipe)) log(Level::Warning, *warning);
}

}  // namespace

std::vector<Tensor> Loaded::firstSample() const {
  return sampleSet.empty() ? std::vector<Tensor>{} : sampleSet.at(choice.current);
}

Model Loaded::withGivenShapes(const Model& form) const {
  if (samples.empty() && recipe.inputShapes.empty() && recipe.shaping.profiles.empty()) return form;
  return specialize(form, resolveShapes(edited, recipe.inputShapes, firstSample(), recipe.shaping));
}

void Loaded::suggestMissingShapes() {
  if (sampleSet.empty()) recipe.inputShapes = suggestShapes(edited, recipe.inputShapes, recipe.shaping);
}

std::size_t chosenSample(const Arguments& arguments, std::size_t count) {
  if (!arguments.has("--sample")) {
    const SampleChoice kept = arguments.workspace ? arguments.workspace->samples : SampleChoice();
    return kept.sources == arguments.list("--inputs") && kept.current < count ? kept.current : 0;
  }
  if (count == 0) throw badInput("--sample chooses among those of --inputs; give both");
  try {
    return spelling::integerFrom(arguments.text("--sample"), 1, static_cast<std::int64_t>(count)) - 1;
  } catch (const Error& error) {
    throw badInput("sample: {}", error.what());
  }
}

Loaded load(const Arguments& arguments, SampleLoading loading) {
  Loaded loaded{.file = arguments.text("MODEL"), .recipe = arguments.recipe};
  loaded.model = readModel(loaded.file);
  log(Level::Info,
      formatted("read {}: {}", loaded.file.string(), counted(std::ssize(loaded.model.graph->nodes), "node")));
  // Axes are freed before the samples are read, and dimensions are fixed at the sizes that the samples have.
  std::vector<std::string> fixing = std::exchange(loaded.recipe.shaping.fixing, {});
  loaded.recipe = settleShapes(loaded.model, loaded.recipe);
  loaded.edited = applyEdits(loaded.model, loaded.recipe.edits);
  loadSamples(arguments, loading, loaded);
  if (!fixing.empty()) {
    loaded.recipe.shaping.fixing = std::move(fixing);
    loaded.recipe = settleShapes(loaded.model, loaded.recipe, loaded.firstSample());
    loaded.edited = applyEdits(loaded.model, loaded.recipe.edits);
  }
  for (const std::string_view name : idleChoicesOf(loaded.recipe))
    log(Level::Warning, formatted("'{}' has no effect, as the model ships on ONNX Runtime", name));
  if (const Running& running = loaded.recipe.running; !running.device.empty() && running.backend == "cpu" &&
                                                      !gpu::usesVulkan(running) &&
                                                      !arguments.has("--compare-devices")) {
    log(Level::Warning, "'device' has no effect, as the model runs on the CPU; add --backend vulkan, or a --pin");
  }
  calibrate(arguments, loaded);
  dumpModelViews(loaded.model, loaded.recipe);
  return loaded;
}

void printNotes(std::span<const Sample> samples) {
  constexpr std::size_t mostNotes = 8;
  std::vector<std::string> notes;
  for (const Sample& sample : samples) notes.append_range(sample.notes);
  for (const std::string& note : notes | std::views::take(mostNotes)) printLine("  " + note);
  if (notes.size() > mostNotes) printLine(formatted("  and {} more like these", notes.size() - mostNotes));
}

void printNotesOfFirst(std::span<const Sample> samples) { printNotes(samples | std::views::take(1)); }

Job planned(const Loaded& loaded, std::vector<Tensor> sample) {
  Job job = makeJob(loaded.file, loaded.model, loaded.recipe, std::move(sample));
  logDecisions(job.plan->decisions, loaded.model);
  log(Level::Info, formatted("planned {}", counted(std::ssize(job.plan->clusters), "cluster")));
  dumpPlanViews(*job.plan, loaded.model, loaded.recipe);
  return job;
}

PlanPtr settledPlan(Worker& worker, const Job& job) {
  return job.plan->isProvisional ? worker.run(job, terminalMonitor()).profile.plan : job.plan;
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

Effort effortOfRacer(const Arguments& arguments) {
  const Effort whole = effortFrom(arguments);
  return {whole.runs, whole.seconds / 2};
}

void requireFolderOf(const std::filesystem::path& file) {
  if (file.empty() || std::filesystem::is_directory(file)) throw badInput("'{}' is not a file's name", file.string());
  if (file.has_parent_path() && !std::filesystem::is_directory(file.parent_path())) {
    throw badInput("{}: there is no folder {}", file.string(), file.parent_path().string());
  }
}

}  // namespace fusescope::cli
