#include "app/cli/console.h"
#include "app/cli/tuning_report.h"
#include "optimizer/option_values.h"

namespace fusescope::cli {
namespace {

Json tuneAndWrite(const Arguments& arguments) {
  const double seconds = readFlag(arguments, "--time-limit", spelling::amountFrom).value_or(usualTuningSeconds);
  if (seconds == 0) throw badInput("--time-limit: it must be more than 0");
  Worker worker;
  worker.start();
  const Loaded loaded = load(arguments);
  printNotesOfFirst(loaded.samples);
  const TuningResult result = tuneAndPrint(worker, loaded, seconds, arguments.has("--reload"));

  Recipe recipe = result.appliedTo(arguments.recipe);
  recipe.precisions.calibration = loaded.recipe.precisions.calibration;
  printLine();
  for (const char* flag : {"--output", "--save-recipe"}) {
    if (!arguments.has(flag)) continue;
    if (!result.lostLink.empty() && std::filesystem::exists(arguments.text(flag))) {
      printLine(formatted("Left {} as it was, as it may hold better choices", arguments.text(flag)));
      continue;
    }
    writeRecipe(recipe, arguments.text(flag));
    printLine("Wrote " + arguments.text(flag));
  }
  if (!arguments.has("--output") && !arguments.has("--save-recipe") && !result.choices.empty())
    printLine("Give -o to write these choices as a recipe.");
  Json json{{"model", loaded.file.string()}};
  json.update(jsonOf(result, loaded.model));
  if (!result.lostLink.empty()) json["failure"] = "the search ended early, as the link was lost; --reload resumes it";
  return json;
}

}  // namespace

Command tuneCommand() {
  return {
      .name = "tune",
      .summary = "Searches for the fastest tiles and kernels on this device, and writes them as a recipe.",
      .flags = {modelFlag,
                outputFlag("-o,--output", "The recipe to write, for --recipe."),
                {"--time-limit", "SECONDS", "Ends by then with the best so far; by default 60. So does Ctrl-C."},
                {"--reload", "", "Resumes the last search of this model and Recipe, after a kill or a time limit."}},
      .run = tuneAndWrite,
      .savesOwnRecipe = true};
}

}  // namespace fusescope::cli
