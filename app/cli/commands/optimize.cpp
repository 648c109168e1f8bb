#include "app/cli/console.h"
#include "app/cli/fusion_report.h"
#include "app/cli/loading.h"
#include "app/cli/reports.h"
#include "model/units.h"
#include "profiler/export.h"

namespace fusescope::cli {
namespace {

std::string arrow(const std::string& before, const std::string& after) {
  return before == after ? after : formatted("{} → {}", before, after);
}

void printSummary(const ExportRequest& request, const ExportResult& result) {
  Table table{"", ""};
  table.add({"Nodes", arrow(formatInteger(result.before.nodes), formatInteger(result.after.nodes))});
  table.add({"Size", arrow(formatBytes(static_cast<double>(result.before.bytes)),
                           formatBytes(static_cast<double>(result.after.bytes)))});
  table.add({"Opset", arrow(std::to_string(result.before.opset), std::to_string(result.after.opset))});
  if (result.gains && result.gains->portable) {
    const auto& [before, after] = *result.gains->portable;
    table.add({"Latency", formatted("{} → {} on ONNX Runtime: {}", describe(before), describe(after),
                                    TimeChange::between(before, after).verdict())});
  } else if (result.gains) {
    table.add({"Latency", elided("not measured: " + result.gains->whyNoPortable, 160)});
  }
  if (const std::optional<Verification>& check = result.verification) {
    table.add({"Verified",
               formatted("error {} (at most {}) on {}", formatNumber(check->error), check->tolerance, check->judge)});
    table.add({"", "on " + check->describeInputs()});
  } else {
    table.add({"Verified", "no"});
  }
  printHeading("Wrote " + request.destination.string());
  table.print();
}

Json jsonOfVerification(const Verification& check) {
  return {{"judge", check.judge},     {"error", check.error}, {"tolerance", check.tolerance},
          {"samples", check.samples}, {"sizes", check.sizes}, {"gaps", check.gaps}};
}

/// The keys `failure` and `fault`.
Json jsonOfFault(const ExportFault& fault, const Model& original) {
  const std::string failure = "nothing was written, as " + fault.describe();
  if (!fault.culprit) return {{"failure", failure + "; --no-verify skips the check"}};

  const Decision& culprit = *fault.culprit;
  const std::string flag = culprit.nodes.empty()
                               ? formatted("--fusion-off {}", culprit.rule)
                               : formatted("--fusion-off-at {}@{}", culprit.rule, culprit.nodes[0].toString());
  Json entry = jsonOf(std::span(&culprit, 1), original)[0];
  entry["flag"] = flag;
  return {{"failure", formatted("{}; {} switches it off", failure, flag)}, {"fault", std::move(entry)}};
}

Json optimizeModel(const Arguments& arguments) {
  const bool verifies = !arguments.has("--no-verify");
  Worker worker;
  if (verifies) worker.start();
  const Loaded loaded = load(arguments);
  printNotes(loaded.samples);
  ExportRequest request{loaded.file, loaded.model, loaded.recipe, arguments.text("--output"), verifies};
  for (const Sample& sample : loaded.samples) request.samples.push_back(sample.inputs);
  if (!arguments.has("--no-latency")) request.effort = Effort();

  const ExportResult result = exportModel(worker, request, terminalMonitor());
  logDecisions(result.decisions, loaded.model);

  Json json{{"model", loaded.file.string()},
            {"output", request.destination.string()},
            {"nodes_before", result.before.nodes},
            {"nodes_after", result.after.nodes},
            {"bytes_before", result.before.bytes},
            {"bytes_after", result.fault ? Json() : Json(result.after.bytes)},
            {"opset", result.after.opset},
            {"latency", result.gains ? jsonOf(result.gains->portable) : Json()},
            {"verification", result.verification ? jsonOfVerification(*result.verification) : Json()},
            {"decisions", jsonOf(result.decisions, loaded.model)}};
  if (result.fault) {
    json.update(jsonOfFault(*result.fault, loaded.model));
    return json;
  }
  printSummary(request, result);
  printPatternCounts(result.decisions);
  for (const std::string& gap : result.verification.value_or(Verification()).gaps) log(Level::Warning, gap);
  return json;
}

}  // namespace

Command optimizeCommand() {
  return {"optimize",
          "Writes the optimized model as standard ONNX, after checking that it computes the same.",
          {modelFlag,
           {"-o,--output", "FILE", "The ONNX file to write.", true},
           {"--no-verify", "", "Writes it without checking, running or timing it."},
           {"--no-latency", "", "Verifies it, but does not time it on ONNX Runtime."}},
          optimizeModel};
}

}  // namespace fusescope::cli
