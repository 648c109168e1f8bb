#include <algorithm>

#include "app/cli/console.h"
#include "app/cli/loading.h"
#include "app/cli/reports.h"
#include "model/units.h"
#include "optimizer/fusion/switches.h"
#include "optimizer/options.h"
#include "profiler/export.h"

namespace fusescope::cli {
namespace {

void printRewrites(std::span<const Decision> decisions) {
  if (decisions.empty()) return;
  Table table{"Rewrite", ">Applied", ">Refused", "The first refusal's reason"};
  for (const FusionSwitch& each : fusionSwitches()) {
    std::int64_t applied = 0;
    std::int64_t refused = 0;
    std::string reason;
    for (const Decision& decision : decisions) {
      if (decision.rule != each.name) continue;
      ++(decision.applied ? applied : refused);
      if (reason.empty()) reason = decision.reason;
    }
    if (applied + refused == 0) continue;
    table.add({std::string(each.name), formatInteger(applied), formatInteger(refused), elided(reason, 110)});
  }
  printLine();
  table.print();
}

Json optimizeModel(const Arguments& arguments) {
  const Loaded loaded = load(arguments);
  printNotes(loaded.samples);
  ExportRequest request{loaded.file, loaded.model, loaded.recipe, arguments.text("--output"),
                        !arguments.has("--no-verify")};
  for (const Sample& sample : loaded.samples) request.samples.push_back(sample.inputs);
  Worker worker;
  const ExportResult result = exportModel(worker, request, terminalMonitor());
  logDecisions(result.decisions, loaded.model);

  Table table{"", ""};
  table.add({"Nodes", formatted("{} → {}", formatInteger(static_cast<std::int64_t>(result.nodesBefore)),
                                formatInteger(static_cast<std::int64_t>(result.nodesAfter)))});
  table.add({"Opset", result.opset == loaded.model.opset() ? std::to_string(result.opset)
                                                           : formatted("{} → {}", loaded.model.opset(), result.opset)});
  Json verification;
  if (const std::optional<Verification>& check = result.verification) {
    table.add({"Verified", formatted("error {} (at most {}) on {}", formatNumber(check->error), Verification::tolerance,
                                     check->judge)});
    verification = {{"judge", check->judge}, {"error", check->error}, {"tolerance", Verification::tolerance}};
  } else {
    table.add({"Verified", "no"});
  }
  printHeading("Wrote " + request.destination.string());
  table.print();
  printRewrites(result.decisions);
  return {{"model", loaded.file.string()},
          {"output", request.destination.string()},
          {"nodes_before", result.nodesBefore},
          {"nodes_after", result.nodesAfter},
          {"opset", result.opset},
          {"verification", verification},
          {"decisions", jsonOf(result.decisions, loaded.model)}};
}

}  // namespace

Command optimizeCommand() {
  return {"optimize",
          "Writes the optimized model as standard ONNX, after checking that it computes the same.",
          {modelFlag,
           {"-o,--output", "FILE", "The ONNX file to write.", true},
           {"--no-verify", "", "Writes it without running it."}},
          optimizeModel};
}

}  // namespace fusescope::cli
