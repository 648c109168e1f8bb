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
  return QString::fromStdString(figure);
}

Series memorySeries(const Plan& plan) {
  Series series{.title = "Memory", .unit = Series::Unit::Bytes, .source = Series::Source::Counted};
  if (ort::runsWhole(plan) && plan.isProvisional) return series;
  for (int cluster = 0; cluster < std::ssize(plan.clusters); ++cluster) {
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
