#include "app/cli/console.h"
#include "app/cli/export_report.h"
#include "app/cli/fusion_report.h"
#include "app/cli/loading.h"
#include "app/cli/reports.h"

namespace fusescope::cli {
namespace {

Json optimizeModel(const Arguments& arguments) {
  const bool verifies = !arguments.has("--no-verify");
  Worker worker;
  if (verifies) worker.start();
  const Loaded loaded = load(arguments);
  printNotes(loaded.samples);
  ExportRequest request{loaded.file, loaded.model, loaded.recipe, arguments.text("--output"), verifies};
  for (const Sample& sample : loaded.samples) request.samples.push_back(sample.inputs);
  request.golden = arguments.text("--golden");
  if (!arguments.has("--no-latency")) request.effort = Effort();

  const ExportResult result = exportModel(worker, request, terminalMonitor());
  logDecisions(result.decisions, loaded.model);
  printExport(request, result);
  if (!result.fault) printPatternCounts(result.decisions);
  logWarnings(result);
  return jsonOf(request, result);
}

}  // namespace

Command optimizeCommand() {
  return {"optimize",
          "Writes the optimized model as standard ONNX, after checking that it computes the same.",
          {modelFlag,
           required(outputFlag("-o,--output", "The ONNX file to write.")),
           goldenFlag,
           {"--no-verify", "", "Writes it without checking, running or timing it."},
           {"--no-latency", "", "Verifies it, but does not time it on ONNX Runtime."}},
          optimizeModel};
}

}  // namespace fusescope::cli
