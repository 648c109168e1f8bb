#pragma once

#include "profiler/accuracy/report.h"
#include "renderers/overlay.h"

namespace fusescope {

/// What an AccuracyReport can colour by.
enum class AccuracyFigure : std::uint8_t {
  Error,       ///< with that of all nodes before
  AddedError,  ///< of a node that is fed exact inputs
  Headroom,    ///< to the end of float16
};

/// With the first overflow marked.
Overlay accuracyOverlay(const AccuracyReport& report, AccuracyFigure figure);

/// Empty if there is no overflow.
std::vector<std::pair<NodePath, Mark>> overflowMarks(const AccuracyReport& report, bool isStale = false);

/// The share of float16's range that the tensor takes.
double fillOf(const TensorAccuracy& tensor);

}  // namespace fusescope
