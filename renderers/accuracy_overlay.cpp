#include "renderers/accuracy_overlay.h"

#include <array>

namespace fusescope {

Overlay accuracyOverlay(const AccuracyReport& report, AccuracyFigure figure) {
  Series series{std::array{"Accumulated error", "Error that a node adds", "Headroom in fp16"}[static_cast<int>(figure)],
                figure == AccuracyFigure::Headroom ? Series::Unit::Fill : Series::Unit::Error,
                Series::Source::Measured};
  for (const TensorAccuracy& tensor : report.tensors) {
    if (figure == AccuracyFigure::Error) series.figures.push_back({tensor.accumulated.relative, tensor.nodes});
    if (figure == AccuracyFigure::Headroom) series.figures.push_back({fillOf(tensor), tensor.nodes});
    if (figure == AccuracyFigure::AddedError && tensor.added)
      series.figures.push_back({tensor.added->relative, tensor.nodes});
  }
  return {.heat = std::move(series), .marks = overflowMarks(report)};
}

std::vector<std::pair<NodePath, Mark>> overflowMarks(const AccuracyReport& report, bool isStale) {
  if (!report.firstOverflow || report.firstOverflow->nodes.empty()) return {};
  return {{report.firstOverflow->nodes.front(), isStale ? Mark::OldOverflow : Mark::Overflow}};
}

double fillOf(const TensorAccuracy& tensor) { return 1 / tensor.headroomInFp16(); }

}  // namespace fusescope
