#include "app/cli/accuracy_report.h"
#include "app/cli/console.h"
#include "app/cli/loading.h"
#include "app/cli/reports.h"
#include "model/units.h"
#include "profiler/accuracy/examiner.h"
#include "profiler/accuracy/polygraphy.h"
#include "profiler/accuracy/report_json.h"
#include "profiler/inputs.h"
#include "profiler/value_names.h"

namespace fusescope::cli {
namespace {

void saveInputs(const Model& edited, const SampleSet& samples, const std::filesystem::path& file) {
  PolygraphyWriter writer(file, PolygraphyWriter::Kind::Inputs);
  for (std::size_t sample = 0; sample < samples.size(); ++sample) {
    writer.add(namesOfValues(*edited.graph, edited.graph->inputs), samples.at(sample));
    writer.endIteration();
  }
  writer.commit();
}

Json examineModel(const Arguments& arguments) {
  if (arguments.has("--against") && arguments.has("--save-outputs"))
    throw badInput("--save-outputs writes those of our own run, and --against makes none");
  if (arguments.has("--layerwise") && !arguments.has("--save-outputs"))
    throw badInput("--layerwise says what --save-outputs writes; give both");
  Worker worker;
  worker.start();
  const Loaded loaded = load(arguments, SampleLoading::OnDemand);
  Examiner examiner(worker, {loaded.model, loaded.recipe, loaded.sampleSet, arguments.text("--golden")});
  const AccuracyReport report = arguments.has("--against") ? examiner.reportOn(arguments.text("--against"),
                                                                               loaded.recipe.budget, terminalMonitor())
                                                           : examiner.report(loaded.recipe, terminalMonitor());

  const auto samples = static_cast<std::int64_t>(report.verdict.samples);
  const std::string inputs =
      report.inputsAreGenerated
          ? "generated inputs " +
                describe(suggestShapes(loaded.edited, loaded.recipe.inputShapes, loaded.recipe.shaping))
          : counted(samples, "sample");
  printHeading(formatted("{}: {} against {}, on {}", loaded.file.string(), report.tested, report.reference, inputs));
  printOutputs(report.verdict);
  printTensors(report, arguments.has("--all"));
  printOverflow(report);
  for (const std::string& warning : report.warnings) log(Level::Warning, warning);

  if (arguments.has("--save-inputs")) saveInputs(loaded.edited, examiner.samples(), arguments.text("--save-inputs"));
  if (arguments.has("--save-outputs")) {
    examiner.saveOutputs(loaded.recipe, arguments.text("--save-outputs"), arguments.has("--layerwise"),
                         terminalMonitor());
  }
  Json json{{"model", loaded.file.string()}};
  json.update(jsonOf(report, outlineOf(loaded.model)));
  if (!report.verdict.passes()) {
    json["failure"] =
        formatted("the {}budget is missed: {}", report.verdict.isStated ? "" : "default ", report.verdict.describe());
  }
  return json;
}

}  // namespace

Command accuracyCommand() {
  return {"accuracy",
          "Shows what the chosen precisions do to each output and tensor, and checks the error budget.",
          {modelFlag,
           goldenFlag,
           {"--against", "PATH", "Tests another runtime's tensors, in files as for --golden, in place of our run."},
           {"--all", "", "Lists every tensor, and not only the worst."},
           outputFlag("--save-inputs", "Writes the samples as a Polygraphy JSON file."),
           outputFlag("--save-outputs", "Writes the outputs of our run as a Polygraphy JSON file."),
           {"--layerwise", "", "Has --save-outputs write every inner tensor of floats too."}},
          examineModel};
}

}  // namespace fusescope::cli
