#include "renderers/overlay.h"

#include <cmath>

#include "model/units.h"
#include "optimizer/onnxruntime/traced_plan.h"
#include "optimizer/sparsity/sparse_weights.h"
#include "optimizer/training/phases.h"
#include "profiler/runs/run_comparison.h"

namespace fusescope {

QString formatError(double error) {
  if (!std::isfinite(error)) return "NaN/Inf";
  if (error == 0 || std::abs(error) >= 1e-3) return QString::fromStdString(formatNumber(error));
  return QString::number(error, 'e', 1).replace("e-0", "e-");
}

QString formatHeadroom(double fill) {
  if (!(fill <= 1)) return "none";
  return fill < 1e-6 ? "ample" : QString::fromStdString(formatNumber(1 / fill) + "×");
}

QString Series::format(double value) const {
  if (source == Source::Difference) return value == 0 ? "noise" : QString::fromStdString(formatDifference(value));
  if (unit == Unit::Error) return formatError(value);
  if (unit == Unit::Fill) return formatHeadroom(value);
  if (unit == Unit::Share) return QString::fromStdString(formatPercent(value));
  if (unit == Unit::Bound) return value < 0.2 ? "memory" : value > 0.8 ? "compute" : "both";
  const std::string figure = unit == Unit::Count          ? formatCount(value)
                             : unit == Unit::Bytes        ? formatBytes(value)
                             : unit == Unit::Milliseconds ? formatMilliseconds(value)
                                                          : formatNumber(value);
  return QString::fromStdString((source == Source::Estimated ? "≈ " : "") + figure);
}

Series timeSeries(const Plan& plan, std::span<const double> clusterMilliseconds) {
  Series series{.title = ort::runsWhole(plan) ? "Time on ONNX Runtime" : "Time",
                .unit = Series::Unit::Milliseconds,
                .source = Series::Source::Measured};
  for (int cluster = 0; cluster < std::min(std::ssize(plan.clusters), std::ssize(clusterMilliseconds)); ++cluster) {
    series.figures.push_back({clusterMilliseconds[cluster], plan.clusters[cluster].origins, cluster, 1,
                              passOf(plan.clusters[cluster].phase)});
  }
  return series;
}

Series changeSeries(const RunComparison& comparison) {
  Series series{.title = "Gain and loss", .unit = Series::Unit::Milliseconds, .source = Series::Source::Difference};
  for (const RunComparison::Group& group : comparison.groups) {
    series.figures.push_back({group.time.isNoise ? 0 : group.time.difference(), group.nodes,
                              group.after.size() == 1 ? group.after[0] : none});
  }
  return series;
}

Series memorySeries(const Plan& plan) {
  Series series{.title = "Memory", .unit = Series::Unit::Bytes, .source = Series::Source::Counted};
  for (int cluster = 0; cluster < std::ssize(plan.clusters); ++cluster) {
    if (ort::runsWhole(plan) && plan.isProvisional) continue;
    series.figures.push_back({static_cast<double>(plan.clusters[cluster].ownBytes), plan.clusters[cluster].origins,
                              cluster, 1, passOf(plan.clusters[cluster].phase)});
  }
  return series;
}

std::vector<std::pair<NodePath, Mark>> sparsityMarks(const Model& original) {
  std::vector<std::pair<NodePath, Mark>> marks;
  for (const SparseWeight& weight : findSparseWeights(original)) {
    for (const NodePath& node : weight.nodes) marks.emplace_back(node, Mark::Sparse);
  }
  return marks;
}

}  // namespace fusescope
