#include "app/cli/export_report.h"

#include "app/cli/console.h"
#include "app/cli/reports.h"
#include "model/units.h"
#include "optimizer/precision/choices.h"
#include "profiler/tensorrt_command.h"

namespace fusescope::cli {
namespace {

std::string arrow(const std::string& before, const std::string& after) {
  return before == after ? after : formatted("{} → {}", before, after);
}

Json jsonOfVerification(const Verification& check) {
  return {{"judge", check.judge},     {"error", check.error}, {"tolerance", check.tolerance},
          {"samples", check.samples}, {"sizes", check.sizes}, {"gaps", check.gaps}};
}

/// The keys `failure` and `fault`.
Json jsonOfFault(const ExportFault& fault, const Model& original) {
  const std::string failure = "nothing was written, as " + fault.describe();
  if (fault.isOfPrecision)
    return {{"failure", failure + "; `fusescope precision` finds the nodes to spare, and --no-verify skips the check"}};
  if (!fault.culprit) return {{"failure", failure + "; --no-verify skips the check"}};

  const Decision& culprit = *fault.culprit;
  const std::string flag = culprit.nodes.empty()
                               ? formatted("--fusion-off {}", culprit.rule)
                               : formatted("--fusion-off-at {}@{}", culprit.rule, culprit.nodes[0].toString());
  Json entry = jsonOf(std::span(&culprit, 1), original)[0];
  entry["flag"] = flag;
  return {{"failure", formatted("{}; {} switches it off", failure, flag)}, {"fault", std::move(entry)}};
}

void addPrecisions(Table& table, const ExportResult& result) {
  if (!result.precisions.empty()) {
    table.add({"Precision", joined(countsOf(result.precisions), ", ", [](const auto& count) {
                 return formatted("{} in {}", counted(count.second, "node"), nameOf(count.first));
               })});
  }
  if (!result.precisionCheck) return;
  for (const char* title = "Error"; const auto& [runtime, verdict] : result.precisionCheck->verdicts) {
    table.add({std::exchange(title, ""),
               formatted("{} on {}{}", formatNumber(verdict.maxError()), runtime,
                         verdict.isStated ? formatted(": {} of the budget", formatPercent(verdict.share)) : "")});
  }
}

Json jsonOfPrecisions(const ExportResult& result) {
  Json json{{"nodes", Json::object()}, {"checks", Json::array()}};
  for (const auto& [precision, count] : countsOf(result.precisions)) json["nodes"][nameOf(precision)] = count;
  for (const auto& [runtime, verdict] : result.precisionCheck.value_or(PrecisionCheck()).verdicts) {
    json["checks"].push_back({{"runtime", runtime}});
    json["checks"].back().update(jsonOf(verdict));
  }
  return json;
}

}  // namespace

void printExport(const ExportRequest& request, const ExportResult& result) {
  if (result.fault) return;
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
  addPrecisions(table, result);
  if (const std::optional<Verification>& check = result.verification) {
    table.add({result.precisionCheck ? "Rewrites" : "Verified",
               formatted("error {} (at most {}) on {}", formatNumber(check->error), check->tolerance, check->judge)});
    table.add({"", "on " + check->describeInputs()});
  } else {
    table.add({"Verified", "no"});
  }
  printHeading("Wrote " + request.destination.string());
  table.print();
  if (result.buildCommand.empty()) return;
  printHeading(tensorRtCommandIsUnverified);
  printLine("  " + result.buildCommand);
}

void logWarnings(const ExportResult& result, std::vector<std::string> earlier) {
  earlier.append_range(result.verification.value_or(Verification()).gaps);
  earlier.append_range(result.warnings);
  for (const std::string& warning : earlier) log(Level::Warning, warning);
}

Json jsonOf(const ExportRequest& request, const ExportResult& result) {
  Json json{
      {"model", request.source.string()},
      {"output", request.destination.string()},
      {"nodes_before", result.before.nodes},
      {"nodes_after", result.after.nodes},
      {"bytes_before", result.before.bytes},
      {"bytes_after", result.fault ? Json() : Json(result.after.bytes)},
      {"opset", result.after.opset},
      {"latency", result.gains ? jsonOf(result.gains->portable) : Json()},
      {"verification", result.verification ? jsonOfVerification(*result.verification) : Json()},
      {"precision", choosesPrecision(request.recipe) || result.precisionCheck ? jsonOfPrecisions(result) : Json()},
      {"warnings", result.warnings},
      {"decisions", jsonOf(result.decisions, request.model)}};
  if (!result.buildCommand.empty()) json["build_command"] = result.buildCommand;
  if (result.fault) json.update(jsonOfFault(*result.fault, request.model));
  return json;
}

}  // namespace fusescope::cli
