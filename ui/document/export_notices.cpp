#include "ui/document/export_notices.h"

#include <QClipboard>
#include <QGuiApplication>

#include "model/units.h"
#include "optimizer/precision/choices.h"
#include "profiler/runs/run_comparison.h"
#include "profiler/tensorrt_command.h"
#include "ui/widgets/strings.h"

namespace fusescope::ui {
namespace {

/// "120 nodes in int8, 2 nodes in fp32. The relative error is 0.004 on our strict run, 0.005 on ONNX Runtime"
std::string describePrecisionCheck(const PrecisionCheck& check, std::span<const PrecisionDecision> decisions) {
  const Verdict& worst = check.worst().verdict;
  return formatted("{}. The relative error is {}{}",
                   joined(countsOf(decisions), ", ",
                          [](const auto& count) {
                            return formatted("{} in {}", counted(count.second, "node"), nameOf(count.first));
                          }),
                   joined(check.verdicts, ", ",
                          [](const RuntimeVerdict& each) {
                            return formatted("{} on {}", formatNumber(each.verdict.maxError()), each.runtime);
                          }),
                   worst.isStated ? formatted(": {} of the budget", formatPercent(worst.share)) : "");
}

}  // namespace

Notice noticeOfExport(const ExportResult& result, const std::filesystem::path& file) {
  std::string text =
      formatted("Wrote {}: {} → {}, {} → {}", file.filename().string(), formatInteger(result.before.nodes),
                counted(result.after.nodes, "node"), formatBytes(static_cast<double>(result.before.bytes)),
                formatBytes(static_cast<double>(result.after.bytes)));
  if (result.gains && result.gains->portable) {
    const TimeChange time = TimeChange::between(result.gains->portable->unfused, result.gains->portable->fused);
    text += formatted(", {} → {} on ONNX Runtime ({})", formatMilliseconds(time.before), formatMilliseconds(time.after),
                      time.verdict());
  }
  const Verification& check = result.verification.value();
  if (result.precisionCheck) {
    text += formatted(".\n{}.", describePrecisionCheck(*result.precisionCheck, result.precisions));
  } else {
    text += formatted(".\nVerified by {} on {}. The relative error is {}.", check.judge, check.describeInputs(),
                      formatNumber(check.error));
  }
  for (const std::string& gap : check.gaps) text += formatted("\n{}.", gap);
  Notice notice{check.gaps.empty() && result.warnings.empty() ? Notice::Kind::Done : Notice::Kind::Warning,
                shown(text)};
  for (const std::string& warning : result.warnings) notice.text += '\n' + warningInWindow(warning);
  if (result.buildCommand.empty()) return notice;

  if (notice.kind == Notice::Kind::Done) notice.kind = Notice::Kind::Info;  // which stays until it is dismissed
  notice.text += '\n' + sentence(tensorRtCommandIsUnverified) + ":\n" + shown(result.buildCommand);
  notice.actionText = "Copy the command";
  notice.action = [command = QString::fromStdString(result.buildCommand)] {
    QGuiApplication::clipboard()->setText(command);
  };
  return notice;
}

Notice noticeOfLibrary(const BuiltLibrary& built, const std::filesystem::path& folder) {
  std::string text = built.describe(folder.string()) + '.';
  if (const BuiltLibrary::Profile& first = built.profiles[0]; first.milliseconds) {
    text += formatted("\nIts example gives the outputs of our own run, in {}{}.",
                      formatMilliseconds(*first.milliseconds), first.label.empty() ? "" : " at " + first.label);
  }
  Notice notice{built.warnings.empty() ? Notice::Kind::Done : Notice::Kind::Warning, shown(text)};
  for (const std::string& warning : built.warnings) notice.text += '\n' + warningInWindow(warning);
  return notice;
}

}  // namespace fusescope::ui
