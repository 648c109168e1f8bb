#pragma once

#include <vector>

#include "optimizer/schedule.h"

namespace fusescope::dfp {

/// The right operand of a contraction on the CPU, for `tileColumns` of its columns, in the order that it is read.
/// One that is packed ahead has a part for each of its loads, in that load's own type, and the kernel computes the
/// operand from them in its registers. Any other is written into scratch memory by the task that needs it.
///
/// A long one of those, such as a filter gradient's over all the pixels of a batch, is written a piece at a time. The
/// task takes all its rows through each piece while that is in the cache, and their sums wait in scratch memory.
struct Panel {
  /// [the depth that it depends on, with the last in words][column][element of a word]. Zeros fill it up.
  struct Part {
    kernel::Expr source;
    std::vector<kernel::Variable> depth;
    kernel::Index place;  ///< of a step's first column, in bytes from the panel's start
  };

  static constexpr std::int64_t mostStepsInAPiece = 128;

  explicit Panel(const Contraction& work);

  /// The part that holds a Load, or null.
  [[nodiscard]] const Part* find(const kernel::Expr& load) const;

  std::int64_t steps = 0;  ///< that take a tile through the whole depth
  std::vector<Part> parts;
  std::int64_t packedBytes = 0;
  /// Unpacking takes so long that a task of many rows does it once, into its scratch memory too.
  bool isSlowToUnpack = false;
  Part inScratch;
  std::int64_t scratchBytes = 0;  ///< 0 if it has no such part

  std::size_t pieceAxes = 0;    ///< so many of the depth's first variables count the pieces; 0 if it is whole
  std::int64_t pieceSteps = 0;  ///< that take a tile through one piece
  std::int64_t sumsOffset = 0;  ///< of the waiting sums in scratch memory, [row][column]
};

/// Where the elements are that a Load of a constant gives a contraction.
struct WeightWalk {
  WeightWalk(const Schedule& schedule, const Contraction& work, const kernel::Expr& load,
             const std::vector<kernel::Variable>& depth);

  Tensor weights;
  Extents batches;  ///< the offset of each
  Extents depths;   ///< likewise, in the kernel's order
  std::int64_t columnStride = 0;
};

}  // namespace fusescope::dfp
