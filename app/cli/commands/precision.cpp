#include "app/cli/console.h"
#include "app/cli/export_report.h"
#include "app/cli/interruption.h"
#include "app/cli/loading.h"
#include "app/cli/search_report.h"
#include "optimizer/option_values.h"
#include "optimizer/precision/choices.h"
#include "profiler/inputs.h"
#include "profiler/runs/workspace.h"
#include "renderers/report/report.h"

namespace fusescope::cli {
namespace {

Flag choiceFlag(std::string_view name, std::string_view help, std::span<const std::string_view> choices) {
  return {name, "NAME", help, false, {choices.begin(), choices.end()}};
}

/// The first, if the flag is not given.
template <class Choice>
Choice chosenBy(const Arguments& arguments, std::string_view flag, std::span<const std::string_view> names) {
  return static_cast<Choice>(std::ranges::find(names, arguments.text(flag, names[0])) - names.begin());
}

SearchSettings searchSettingsFrom(const Arguments& arguments) {
  const Precision ofRecipe = precisionNamed(arguments.recipe.precisions.types.all);
  if (!arguments.has("--to") && !std::ranges::contains(searchTargets(), ofRecipe))
    throw badInput("say what to lower the model to, such as --to fp16 or --to int8");
  return {
      .to = readFlag(arguments, "--to", precisionNamed).value_or(ofRecipe),
      .fallback = readFlag(arguments, "--fallback", precisionNamed),
      .method = chosenBy<SearchMethod>(arguments, "--method", searchMethodNames()),
      .direction = chosenBy<SearchDirection>(arguments, "--direction", searchDirectionNames()),
      .goal = chosenBy<SearchGoal>(arguments, "--minimize", searchGoalNames()),
      .heldOutShare = readFlag(arguments, "--hold-out", spelling::amountFrom).value_or(SearchSettings().heldOutShare),
      .seconds = readFlag(arguments, "--time-limit", spelling::amountFrom),
      .measuresLatency = !arguments.has("--no-latency")};
}

SearchResult searchUntilInterrupted(Worker& worker, const SearchRequest& request) {
  const Interruption interruption;
  std::size_t printed = 0;
  return searchPrecisions(worker, request, {interruption.token(), terminalMonitor().onProgress},
                          [&](const SearchTrial& trial) {
                            if (trial.number < printed) return;
                            printTrial(trial);
                            ++printed;
                          });
}

/// The search has checked the precisions on every sample, so a few will do for the rewrites.
ExportRequest exportOfBest(const Loaded& loaded, const SearchResult& search, const std::filesystem::path& file) {
  constexpr std::size_t mostSamples = 8;
  ExportRequest request{loaded.file, loaded.model, search.trials.at(search.best.value()).recipe, file};
  for (std::size_t sample = 0; sample < std::min(loaded.sampleSet.size(), mostSamples); ++sample)
    request.samples.push_back(loaded.sampleSet.at(sample));
  if (search.settings.measuresLatency) request.effort = Effort();
  request.precisionCheck = search.check;
  return request;
}

/// A profile of the best trial, with the search that led to it.
void reportOnSearch(const Arguments& arguments, const Loaded& loaded, Worker& worker, const SearchResult& search) {
  Recipe recipe = search.trials.at(search.best.value()).recipe;
  if (loaded.sampleSet.empty()) recipe.inputShapes = suggestShapes(loaded.edited, recipe.inputShapes, recipe.shaping);
  const Job job = makeJob(loaded.file, loaded.model, recipe, loaded.firstSample());
  const Profile profile = worker.profile(job, {}, terminalMonitor());
  recipe.inputShapes = job.recipe.inputShapes;
  const Report report{
      .file = loaded.file,
      .model = loaded.model,
      .outline = std::make_shared<const NodeOutline>(outlineOf(loaded.model)),
      .run = std::make_shared<const Run>(runOf(profile, std::move(recipe), loaded.choice, hashOfPath(loaded.file))),
      .plan = profile.plan,
      .decisions = job.plan->decisions,
      .failure = search.isMet ? "" : search.describe(),
      .precisionCheck = search.check,
      .search = search};
  printLine();
  for (const std::string& file : arguments.list("--report")) {
    writeReport(report, file);
    printLine("Wrote " + file);
  }
}

Json searchForPrecisions(const Arguments& arguments) {
  const SearchSettings settings = searchSettingsFrom(arguments);
  for (const std::string& file : arguments.list("--report")) requireReportFormat(file);
  Worker worker;
  worker.start();
  Arguments unlowered = arguments;  // or loading would calibrate, on the samples to be held out too
  unlowered.recipe.precisions.types.all = nameOf(Precision::Own);
  const Loaded loaded = load(unlowered, SampleLoading::OnDemand);

  const SearchResult search = searchUntilInterrupted(
      worker, {loaded.file, loaded.model, loaded.recipe, loaded.sampleSet, arguments.text("--golden"), settings});
  printSearch(search);
  Json json{{"model", loaded.file.string()}};
  ExportResult exported;
  if (!search.isMet) json["failure"] = search.describe();
  if (search.isMet && arguments.has("--save-recipe"))
    writeRecipe(search.trials.at(search.best.value()).recipe, arguments.text("--save-recipe"));
  if (search.isMet && arguments.has("--output")) {
    const ExportRequest request = exportOfBest(loaded, search, arguments.text("--output"));
    exported = exportModel(worker, request, terminalMonitor());
    printExport(request, exported);
    json.update(jsonOf(request, exported));
  }
  json.update(jsonOf(search, loaded.model));
  if (search.best && arguments.has("--report")) reportOnSearch(arguments, loaded, worker, search);
  logWarnings(exported, search.warnings);
  return json;
}

}  // namespace

Command precisionCommand() {
  return {
      .name = "precision",
      .summary = "Searches for the lowest precisions that meet an error budget, and writes that model.",
      .flags = {modelFlag,
                {"--to", "NAME", "What to lower it to: fp16, bf16, int8, int8-weights or int4-weights."},
                outputFlag("-o,--output", "The ONNX file to write. --save-recipe writes the Recipe that was found."),
                {"--fallback", "NAME",
                 "What the other nodes get: fp32, fp16, bf16 or int8-weights. By default fp32, or int8-weights if that "
                 "is enough."},
                choiceFlag("--method", "How nodes are chosen for the fallback; by default, worst-first.",
                           searchMethodNames()),
                choiceFlag("--direction", "Whether bisect and linear keep the first nodes or the last.",
                           searchDirectionNames()),
                choiceFlag("--minimize", "What to save under the budget; by default, latency.", searchGoalNames()),
                {"--hold-out", "SHARE",
                 "Of the samples, to try the answer on and not to search with; by default 0.25."},
                {"--time-limit", "SECONDS", "Ends with the best so far, once the budget has been met. So does Ctrl-C."},
                goldenFlag,
                {"--no-latency", "", "Times nothing, and goes by counted costs."},
                outputFlag("--report", "Writes a report with a plot of the trials: .html or .md. It can be repeated.")},
      .run = searchForPrecisions,
      .savesOwnRecipe = true};
}

}  // namespace fusescope::cli
