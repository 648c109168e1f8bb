#include "app/cli/console.h"
#include "app/cli/imported_report.h"
#include "app/cli/loading.h"
#include "model/units.h"
#include "optimizer/rewrite/rewrite.h"
#include "profiler/accuracy/examiner.h"
#include "profiler/device_comparison.h"
#include "profiler/worker.h"
#include "renderers/accuracy_overlay.h"
#include "renderers/export.h"
#include "renderers/measured_times.h"

namespace fusescope::cli {
namespace {

/// The Plan, with times if they are wanted. One that depends on the data takes a run in any case.
Profile planToDraw(const Arguments& arguments, const Loaded& loaded) {
  const Job job = planned(loaded, loaded.firstSample());
  Worker worker;
  if (arguments.text("--colour-by") == "time") return worker.profile(job, effortFrom(arguments), terminalMonitor());
  return {.plan = settledPlan(worker, job)};
}

Series importedSeries(const std::filesystem::path& file, const Model& original) {
  ImportedSeries imported = readSeries(file, original);
  if (!imported.unknownNames.empty()) {
    log(Level::Warning, formatted("{}: the model has no node for {}, the first '{}'", file.string(),
                                  counted(std::ssize(imported.unknownNames), "row"), imported.unknownNames[0]));
  }
  return std::move(imported.series);
}

Overlay overlayOfAccuracy(const Loaded& loaded, AccuracyFigure figure) {
  Worker worker;
  Examiner examiner(worker, {loaded.model, loaded.recipe, loaded.sampleSet});
  const AccuracyReport report = examiner.report(loaded.recipe, terminalMonitor());
  if (report.firstOverflow) log(Level::Warning, report.firstOverflow->description);
  for (const std::string& warning : report.warnings) log(Level::Warning, warning);
  return accuracyOverlay(report, figure);
}

Overlay overlayFor(const Arguments& arguments, const Loaded& loaded, const Profile& profile) {
  const std::string quantity = arguments.text("--colour-by");
  if (arguments.has("--colour-csv")) {
    if (!quantity.empty()) throw badInput("--colour-by and --colour-csv exclude each other");
    return {.heat = importedSeries(arguments.text("--colour-csv"), loaded.model)};
  }
  if (quantity == "macs") return {.count = Overlay::Count::Macs};
  if (quantity == "parameters") return {.count = Overlay::Count::Parameters};
  if (quantity == "bytes") return {.count = Overlay::Count::Bytes};
  if (quantity == "memory") return {.heat = memorySeries(*profile.plan)};
  if (quantity == "precision") return {.precisions = profile.plan->precisions, .marks = sparsityMarks(loaded.edited)};
  if (quantity == "error") return overlayOfAccuracy(loaded, AccuracyFigure::Error);
  if (quantity == "added-error") return overlayOfAccuracy(loaded, AccuracyFigure::AddedError);
  if (quantity == "headroom") return overlayOfAccuracy(loaded, AccuracyFigure::Headroom);
  if (quantity == "time")
    return {.heat = timeSeries(profile), .aside = memorySeries(*profile.plan), .marks = fallbackMarks(profile)};
  if (quantity != "devices") return {};
  Worker worker;
  const Job job = planned(loaded, loaded.firstSample());
  return {.heat = deviceSeries(compareDevices(worker, job, loaded.model, effortFrom(arguments), terminalMonitor()))};
}

/// The Profile has a Plan only if the view or the colours need one.
std::pair<Profile, Overlay> figuresToDraw(const Arguments& arguments, const Loaded& loaded) {
  const std::string quantity = arguments.text("--colour-by");
  if (arguments.has(importProfileFlag.names)) {
    if (arguments.has("--colour-csv") || (!quantity.empty() && quantity != "time")) {
      throw badInput("--import-profile colours by its times, and by nothing else");
    }
    const ImportedProfile imported = loadImportedProfile(arguments, loaded);
    printLine(imported.describePlacement() + ".");
    return {imported.profile, {.heat = timeSeries(imported)}};
  }
  if ((quantity == "roof" || quantity == "bound") && !arguments.has("--colour-csv")) {
    Worker worker;
    const Job job = planned(loaded, loaded.firstSample());
    const Profile profile = worker.profile(job, effortFrom(arguments), terminalMonitor());
    const Explanation explanation = explain(worker, job, loaded.model, profile, {}, terminalMonitor());
    return {profile, {.heat = quantity == "roof" ? roofSeries(explanation) : boundSeries(explanation)}};
  }
  const bool needsPlan =
      arguments.text("--view") == "dfp" || quantity == "time" || quantity == "memory" || quantity == "precision";
  const Profile profile = needsPlan ? planToDraw(arguments, loaded) : Profile{};
  return {profile, overlayFor(arguments, loaded, profile)};
}

Json renderModel(const Arguments& arguments) {
  const std::filesystem::path file = arguments.text("--output");
  requirePictureFormat(file);
  const Loaded loaded = load(arguments);
  const std::string view = arguments.text("--view", "original");
  const auto [profile, overlay] = figuresToDraw(arguments, loaded);

  Picture picture{.overlay = overlay, .theme = arguments.text("--theme") == "dark" ? Theme::dark() : Theme::light()};
  if (view == "dfp") {
    picture.diagram = diagramOf(*profile.plan, loaded.model);
  } else if (view == "optimized") {
    picture.diagram = diagramOf(loaded.withGivenShapes(rewrite(loaded.model, loaded.recipe).model), loaded.model);
  } else {
    picture.diagram = diagramOf(loaded.withGivenShapes(loaded.edited));
  }
  if (arguments.has("--expand-all")) picture.folds = Folds::allOpen(*picture.diagram);
  exportPicture(picture, file);
  log(Level::Info, "wrote " + file.string());
  return {{"model", loaded.file.string()}, {"output", file.string()}, {"view", view}};
}

}  // namespace

Command renderCommand() {
  return {"render",
          "Draws the graph.",
          {modelFlag,
           required(outputFlag("-o,--output", "The picture to write: .svg, .png, .pdf, .dot or .txt.")),
           {"--view",
            "VIEW",
            "The model as it is (the default), rewritten, or as clusters.",
            false,
            {"original", "optimized", "dfp"}},
           {"--expand-all", "", "Opens every block."},
           {"--theme", "THEME", "The colours; light by default.", false, {"light", "dark"}},
           {"--color-by,--colour-by",
            "WHAT",
            "What the colours show; time, roof and bound run the model, devices runs it on the CPU and on Vulkan, and "
            "the last three check every tensor against fp32.",
            false,
            {"operator", "macs", "parameters", "bytes", "memory", "time", "roof", "bound", "devices", "precision",
             "error", "added-error", "headroom"}},
           {"--color-csv,--colour-csv", "FILE", "Colours by a table with a node and a number on each row."},
           importProfileFlag,
           runsFlag},
          renderModel};
}

}  // namespace fusescope::cli
