#pragma once

#include <filesystem>
#include <vector>

#include "profiler/timeline.h"
#include "renderers/drawing.h"
#include "renderers/theme.h"

namespace fusescope {

/// A stretch of a Timeline, laid out in a rectangle: a ruler, and under it a row for each lane.
struct TimelineChart {
  static constexpr double rulerHeight = 24;
  static constexpr double leastLaneHeight = 20;
  static constexpr double mostLaneHeight = 34;

  /// A span, and its lane's place.
  struct Hit {
    const Timeline::Span* span = nullptr;
    int lane = 0;
  };

  const Timeline* timeline = nullptr;
  QSizeF size;
  double from = 0;  ///< in milliseconds
  double to = 0;
  double scrolled = 0;        ///< how far the lanes have gone under the ruler
  std::vector<int> selected;  ///< clusters, sorted
  const Timeline::Span* hovered = nullptr;
  bool isStale = false;

  /// Where the spans are: right of the lanes' names, and under the ruler.
  [[nodiscard]] QRectF plot() const;
  [[nodiscard]] double laneHeight() const;
  [[nodiscard]] double timeAt(double x) const;
  /// A span that is too thin to point at is found from a few pixels away.
  [[nodiscard]] Hit spanAt(QPointF point) const;

  /// At most one mark for each column of pixels in a lane, however many spans there are.
  void paint(Surface& surface, const Theme& theme) const;
};

/// Writes Chrome's trace format, or a picture, as the extension says: .json, .svg, .png or .pdf.
void exportTimeline(const Timeline& timeline, const std::filesystem::path& file);
/// Throws if exportTimeline would not know the extension.
void requireTimelineFormat(const std::filesystem::path& file);

}  // namespace fusescope
