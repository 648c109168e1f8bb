#pragma once

#include <QString>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <span>
#include <vector>

#include "model/graph.h"

namespace fusescope {

struct Plan;
struct RunComparison;

/// One quantity over a model. It speaks of original nodes, so the same Series colours every view.
struct Series {
  enum class Unit : std::uint8_t { Number, Count, Bytes, Milliseconds };
  /// Only what was measured gets the warm scale and solid badges. A difference has a sign, and 0 for noise.
  enum class Source : std::uint8_t { Measured, Counted, Estimated, Imported, Difference };

  struct Figure {
    double value = 0;
    std::vector<NodePath> nodes;  ///< that share it; the heaviest carries the badge
    int cluster = none;           ///< in the DFP view, the figure goes to this cluster
  };

  QString title;  ///< "Time"
  Unit unit = Unit::Number;
  Source source = Source::Counted;
  std::vector<Figure> figures;

  /// "11.2 ms", or "≈ 11.2 ms" for an estimate
  [[nodiscard]] QString format(double value) const;
};

enum class Mark : std::uint8_t { None, Added, Removed, Changed, Warning, Error };

/// Colours and badges. They are apart from geometry, so a new overlay moves nothing. The default colours by operator.
struct Overlay {
  /// Takes each item's figure from the shown diagram's own counts, in place of `heat`.
  enum class Count : std::uint8_t { None, Macs, Parameters, Bytes };

  Count count = Count::None;
  std::optional<Series> heat;
  std::optional<Series> aside;  ///< a second figure on blocks and clusters: memory beside time
  bool stale = false;           ///< an edit came after `heat` and `aside`, which are greyed
  /// A diagram marks its model's own problems without being told.
  std::vector<std::pair<NodePath, Mark>> marks;
};

/// From each cluster's measured time, in the Plan's order.
Series timeSeries(const Plan& plan, std::span<const double> clusterMilliseconds);
/// The time that each group of clusters gained or lost.
Series changeSeries(const RunComparison& comparison);
/// Each cluster's own bytes in the Plan.
Series memorySeries(const Plan& plan);

struct ImportedSeries {
  Series series;
  std::vector<std::string> unknownNames;  ///< of rows that name nothing in the model
};

/// Reads a CSV file of a node (its name, an output's name, or its path such as 7/1/3) and a number on each row.
/// Throws, naming the line, if a number cannot be read, and if no row names a node.
ImportedSeries readSeries(const std::filesystem::path& file, const Model& original);

}  // namespace fusescope
