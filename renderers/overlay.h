#pragma once

#include <QString>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <vector>

#include "model/graph.h"
#include "optimizer/decision.h"

namespace fusescope {

struct Plan;

/// Short enough for a badge: "0.0312", "2.5e-7" or "NaN/Inf".
QString formatError(double error);

/// What is left of a type's range of which `fill` is taken: "12.5×", "ample", or "none" for an overflow.
QString formatHeadroom(double fill);

/// One quantity over a model. It speaks of original nodes, so the same Series colours every view.
struct Series {
  /// `Fill` is the share of its type's range that a tensor takes, and reads as the headroom that is left.
  /// `Bound` is 0 where memory sets the pace, and 1 where arithmetic does.
  enum class Unit : std::uint8_t { Number, Count, Bytes, Milliseconds, Error, Fill, Share, Bound };
  /// Only what was measured gets the warm scale and solid badges. A difference has a sign, and 0 for noise.
  enum class Source : std::uint8_t { Measured, Counted, Imported, Difference };

  struct Figure {
    double value = 0;
    std::vector<NodePath> nodes;  ///< that share it; the heaviest carries the badge
    int cluster = none;           ///< in the DFP view, the figure goes to this cluster
    double weight = 1;            ///< in a mean
    std::string_view pass;        ///< tells a training step's layers from their gradients, which have the same origins
  };

  QString title;  ///< "Time"
  Unit unit = Unit::Number;
  Source source = Source::Counted;
  std::vector<Figure> figures;

  /// "11.2 ms"
  [[nodiscard]] QString format(double value) const;
  /// A block has the weighted mean of its figures, which lie between 0 and 1.
  [[nodiscard]] bool averages() const { return unit == Unit::Share || unit == Unit::Bound; }
  /// A block has its worst figure, and as such figures span powers of ten, so does their scale.
  [[nodiscard]] bool takesWorst() const { return unit == Unit::Error || unit == Unit::Fill; }
  [[nodiscard]] bool addsUp() const { return !averages() && !takesWorst(); }
};

/// The gravest last. An overflow is the first NaN or infinity of a run; an old one was found before the last edit.
enum class Mark : std::uint8_t { None, Sparse, Added, Removed, Changed, OldOverflow, Warning, Overflow, Error };

/// Colours and badges. They are apart from geometry, so a new overlay moves nothing. The default colours by operator.
struct Overlay {
  /// Takes each item's figure from the shown diagram's own counts, in place of `heat`.
  enum class Count : std::uint8_t { None, Macs, Parameters, Bytes };

  Count count = Count::None;
  std::optional<Series> heat;
  std::optional<Series> aside;  ///< a second figure on blocks and clusters: memory beside time
  bool stale = false;           ///< an edit came after `heat` and `aside`, which are greyed
  /// Colours by what each node computes in, in place of `heat`. Without any decision, that is the type of its result.
  std::optional<std::vector<PrecisionDecision>> precisions;
  /// A diagram marks its model's own problems without being told.
  std::vector<std::pair<NodePath, Mark>> marks;
};

/// Each cluster's own bytes in the Plan.
Series memorySeries(const Plan& plan);

/// On the nodes whose weights are 2:4 sparse.
std::vector<std::pair<NodePath, Mark>> sparsityMarks(const Model& original);

struct ImportedSeries {
  Series series;
  std::vector<std::string> unknownNames;  ///< of rows that name nothing in the model
};

/// Reads a CSV file of a node (its name, an output's name, or its path such as 7/1/3) and a number on each row.
/// Throws, naming the line, if a number cannot be read, and if no row names a node.
ImportedSeries readSeries(const std::filesystem::path& file, const Model& original);

}  // namespace fusescope
