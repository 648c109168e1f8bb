#include "app/cli/accuracy_report.h"

#include <algorithm>
#include <cmath>

#include "app/cli/console.h"
#include "model/text.h"
#include "model/units.h"
#include "optimizer/precision/choices.h"

namespace fusescope::cli {
namespace {

std::string errorCell(double error) { return std::isfinite(error) ? formatNumber(error) : "∞"; }

std::string sqnrCell(const Difference& difference) {
  if (difference.noise == 0) return "exact";
  return std::isfinite(difference.noise) ? formatted("{:.1f} dB", difference.sqnr()) : "";
}

std::string cosineCell(const Difference& difference) {
  return std::isfinite(difference.absolute) ? formatted("{:.6f}", difference.cosine) : "";
}

std::string headroomCell(double headroom) { return headroom > 1e6 ? "ample" : formatNumber(headroom) + "×"; }

void printChannels(const OutputVerdict& output) {
  if (output.channels.empty()) return;
  Table table{"", ">Largest", ">Absolute", ">Relative"};
  for (const ChannelGroup& group : output.channels)
    table.add({group.describe(), formatNumber(group.largest), errorCell(group.absolute), errorCell(group.relative)});
  printHeading(formatted("The ranges of '{}' differ widely along axis {}", output.name, output.channelAxis));
  table.print();
}

}  // namespace

void printOutputs(const Verdict& verdict) {
  Table figures{"Output", ">Max-error", ">Absolute", ">Cosine", ">SQNR", ">Top-1", ">Top-5"};
  Table checks{"", "", ""};
  for (const OutputVerdict& output : verdict.outputs) {
    const Difference& difference = output.difference;
    const std::string name = elided(output.name, 40);
    figures.add({name, errorCell(difference.relative), errorCell(difference.absolute), cosineCell(difference),
                 sqnrCell(difference), formatPercent(difference.top1), formatPercent(difference.top5)});
    for (const BoundCheck& check : output.checks) {
      std::string text = difference.notFinite > 0 ? "NaNs or infinities" : check.describe();
      if (check.measure == "tolerance" && check.share > 1 && std::isfinite(output.atolNeeded)) {
        text += formatted("; it needs an atol of {} or an rtol of {}", formatNumber(output.atolNeeded),
                          formatNumber(output.rtolNeeded));
      }
      checks.add({name, check.share <= 1 ? "met" : "missed", text});
    }
  }
  figures.print();
  std::ranges::for_each(verdict.outputs, printChannels);
  printHeading(verdict.isStated ? "Budget" : "The default budget");
  checks.print();
}

void printTensors(const AccuracyReport& report, bool all) {
  constexpr std::size_t usualRows = 10;
  const bool hasAdded =
      std::ranges::any_of(report.tensors, [](const auto& tensor) { return tensor.added.has_value(); });
  const auto noiseOf = [&](const TensorAccuracy* tensor) {
    return (hasAdded ? tensor->added.value_or(Difference()) : tensor->accumulated).noise;
  };
  std::vector<const TensorAccuracy*> shown;
  for (const TensorAccuracy& tensor : report.tensors) {
    if (all || noiseOf(&tensor) > 0) shown.push_back(&tensor);
  }
  if (shown.empty()) return;
  if (!all) {
    std::ranges::stable_sort(shown, std::greater(), noiseOf);
    shown.resize(std::min(shown.size(), usualRows));
  }

  Table table{">#",           "Node",  "Type",    ">Own error", ">Own SQNR",
              ">Accumulated", ">SQNR", ">Cosine", ">Largest",   ">Headroom"};
  for (const TensorAccuracy* tensor : shown) {
    const Difference& sum = tensor->accumulated;
    table.add({std::to_string(tensor->place), elided(tensor->producer, 50),
               std::string(tensor->precision == Precision::Own ? nameOf(tensor->type) : nameOf(tensor->precision)),
               tensor->added ? errorCell(tensor->added->relative) : "", tensor->added ? sqnrCell(*tensor->added) : "",
               errorCell(sum.relative), sqnrCell(sum), cosineCell(sum), formatNumber(tensor->largest),
               headroomCell(tensor->headroom())});
  }
  const std::string count = counted(std::ssize(report.tensors), "tensor");
  printHeading(all        ? count + ", along the graph"
               : hasAdded ? "The nodes that add most error when they are fed exact inputs, of " + count
                          : "The furthest from the reference, of " + count);
  table.print();
}

void printOverflow(const AccuracyReport& report) {
  if (const std::optional<Overflow>& overflow = report.firstOverflow) {
    printHeading(report.inputsAreGenerated
                     ? "The first NaN or infinity"
                     : formatted("The first NaN or infinity, on sample {}", overflow->sample + 1));
    printLine("  " + overflow->description);
    return;
  }
  const auto nearest = std::ranges::max_element(
      report.tensors, {}, [](const TensorAccuracy& tensor) { return isFloat(tensor.type) ? tensor.largest : 0; });
  if (nearest == report.tensors.end()) return;
  printHeading("No overflow");
  printLine(formatted("  {} has the largest values, up to {}; its headroom in float16 is {}", nearest->producer,
                      formatNumber(nearest->largest), headroomCell(nearest->headroomInFp16())));
}

}  // namespace fusescope::cli
