#include "renderers/report/cells.h"

#include "model/units.h"

namespace fusescope::report {

Cell figureCell(std::optional<double> value, std::string (*format)(double)) {
  if (value.value_or(0) == 0) return {.text = "–", .tone = Tone::Muted, .number = 0};
  return {.text = format(*value), .number = value};
}

Cell shareCell(double share) {
  Cell cell = figureCell(share, formatPercent);
  cell.bar = share;
  return cell;
}

Cell timingCell(const Timing& timing) {
  return {.text = formatMilliseconds(timing.median),
          .detail = "± " + formatMilliseconds(timing.spread()),
          .number = timing.median};
}

Cell verdictCell(const TimeChange& change) {
  if (change.isNoise) return {.text = change.verdict(), .tone = Tone::Muted, .number = 0};
  const bool isGain = change.difference() < 0;
  return {.text = (isGain ? "▼ " : "▲ ") + change.verdict(),
          .tone = isGain ? Tone::Gain : Tone::Loss,
          .number = change.share()};
}

std::map<NodePath, int> clustersByNode(const Run& run) {
  std::map<NodePath, int> clusters;
  for (int place = 0; const MeasuredCluster& cluster : run.clusters) {
    for (const NodePath& node : cluster.nodes) clusters.try_emplace(node, place);
    ++place;
  }
  return clusters;
}

}  // namespace fusescope::report
