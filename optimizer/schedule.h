#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "model/kernel/program.h"

namespace fusescope {

using kernel::StageId;

/// Memory that holds one stage, or several that were concatenated in place.
struct Buffer {
  enum class Home : std::uint8_t { Arena, Input, Constant, Window };

  Home home = Home::Arena;
  StageId stage = none;  ///< the stage that fills it
  std::int64_t bytes = 0;
  std::int64_t offset = 0;  ///< in the arena, in bytes
  int firstKernel = 0;      ///< its lifetime in the arena, both ends included
  int lastKernel = 0;
};

/// Where a stored stage's elements lie. All distances are in elements.
struct Placement {
  int buffer = none;  ///< `none` for a stage that is never stored whole
  std::int64_t offset = 0;
  Extents strides;
};

/// A part of a stage: an interval on each axis.
using Box = std::vector<kernel::Interval>;

/// Depth-first loops. A task takes one tile of the result through every member, and the members before the last
/// exist only as that tile's share of them, in the thread's scratch memory.
struct LoopNest {
  struct Member {
    StageId stage = none;
    kernel::Expr body;       ///< with the stages that are computed on the spot written out
    std::vector<int> order;  ///< of its loops, outermost first
    int vectorAxis = none;   ///< the axis along which vector lanes run, if any
    int sweepAxis = none;    ///< if its window slides along this axis, several neighbours are summed together
    std::int64_t sweep = 1;  ///< how many
    Extents tile;            ///< the most that one task computes
    std::int64_t scratchOffset = 0;
  };

  std::vector<Member> members;
  std::vector<std::vector<Box>> regions;  ///< what each task computes of each member
};

/// How a GPU's workgroup computes its tile of a contraction.
struct Workgroup {
  int rows = 1;
  int columns = 4;
  int threadRows = 1;     ///< the part of the tile whose sums one thread keeps
  int threadColumns = 4;  ///< a multiple of 4
  int depth = 0;          ///< how much of both operands is in shared memory at a time; 0 reads them where they lie
  int slices = 1;         ///< with a `depth` of 0, this many threads share each sum

  [[nodiscard]] int threads() const { return rows / threadRows * (columns / threadColumns) * slices; }
};

/// A 3×3 convolution with fewer multiplications. Each patch of the image is transformed, multiplied point by point with
/// transformed weights, and transformed back into a square of results.
struct Winograd {
  std::int64_t size = 2;    ///< of the square: 2 or 4
  std::int64_t height = 1;  ///< of the result
  std::int64_t width = 1;
  kernel::Variable square{.id = kernel::firstReductionId - 6};  ///< counts them through all the images
  kernel::Variable down{.id = kernel::firstReductionId - 5};    ///< in the patch
  kernel::Variable across{.id = kernel::firstReductionId - 4};
  kernel::Expr patch;  ///< its element, over those three and the last of the depth

  [[nodiscard]] std::int64_t points() const { return down.extent * across.extent; }
  [[nodiscard]] std::int64_t squaresDown() const { return kernel::ceilDiv(height, size); }
  [[nodiscard]] std::int64_t squaresAcross() const { return kernel::ceilDiv(width, size); }
};

/// product[batch, row, column] = sum over `depth` of left[batch, row, depth] * right[batch, depth, column], in register
/// tiles, and the element-wise work after it. Convolutions have pixels for rows and their windows in the depth.
struct Contraction {
  kernel::Variable batch{.id = kernel::firstReductionId - 3};
  kernel::Variable row{.id = kernel::firstReductionId - 2};
  kernel::Variable column{.id = kernel::firstReductionId - 1};
  std::vector<kernel::Variable> depth;  ///< outermost first

  /// A Load whose address is affine in the depth. It may stand in a Guard with one value outside; then the last of
  /// the depth has stride 1 and is not tested. So it has if the elements are bytes or bfloat16, which are read a word
  /// at a time, past the end of that axis if need be. On a GPU, both operands may be any expressions of the sum's type.
  kernel::Expr left;
  /// Of the left's type, but int8 for bytes. It is read from panels of `tileColumns` columns: see dfp/panels.h.
  kernel::Expr right;
  /// `right` loads only constants, and affinely, so its panels are made once and not in each task.
  bool packedAhead = false;

  StageId product = none;
  kernel::Expr epilogue;  ///< the result's element, in which a Load of `product` is the sum
  kernel::Point destination;

  std::int64_t tileRows = 1;
  std::int64_t tileColumns = 1;
  std::int64_t blockRows = 1;    ///< a task takes this many rows through
  std::int64_t blockPanels = 1;  ///< this many panels
  bool prefetches = false;       ///< the panels come from far, so each is fetched while the one before it is used

  Workgroup workgroup;  ///< on a GPU, in place of the five above
  /// If set, the depth is the two taps and the channel, and tiles and blocks have its squares for their rows.
  std::optional<Winograd> winograd;

  [[nodiscard]] std::int64_t depthSize() const;
  /// float32 or int32. The product's stage may have scaled it.
  [[nodiscard]] ElementType sumType() const { return isFloat(left->type) ? ElementType::Float32 : ElementType::Int32; }
  /// How much of the depth a lane multiplies in one step: the elements in a word.
  [[nodiscard]] std::int64_t group() const { return byteSize(sumType()) / byteSize(left->type); }
  [[nodiscard]] std::int64_t panels() const { return kernel::ceilDiv(column.extent, tileColumns); }
  [[nodiscard]] std::int64_t rows() const { return winograd ? winograd->square.extent : row.extent; }
  [[nodiscard]] std::int64_t rowBlocks() const { return kernel::ceilDiv(rows(), blockRows); }
  [[nodiscard]] std::int64_t panelBlocks() const { return kernel::ceilDiv(panels(), blockPanels); }
};

/// One launch: independent tasks that the threads share, or a call to a library, whose operands are dense and
/// row-major, but for a convolution's images (channels last) and an LSTM's Y (directions beside the hidden size).
struct Kernel {
  std::variant<LoopNest, Contraction, kernel::HeavyOp> work;
  std::vector<StageId> writes;
  NodeId node = none;  ///< its chief node
  int cluster = none;
  std::int64_t tasks = 1;
  std::int64_t scratchBytes = 0;  ///< for each thread; on a GPU, a workgroup's shared memory
  bool onGpu = false;

  /// The expressions that it computes.
  [[nodiscard]] std::vector<kernel::Expr> expressions() const;
  /// The stages that it loads but does not compute, each once.
  [[nodiscard]] std::vector<StageId> reads() const;
};

/// Kernels in a row that run depth first, as one. A thread takes a strip of the last one's tasks, and runs each task of
/// the others just before its result is needed. The results in between exist only as windows in its scratch memory.
struct Pipeline {
  /// A stretch of a buffer, which slides along it.
  struct Window {
    int buffer = none;
    std::int64_t scratchOffset = 0;
    std::int64_t bytes = 0;
    std::int64_t overlap = 0;  ///< the most bytes that it keeps when it slides
  };
  /// One task, before which the window that it writes may slide.
  struct Step {
    int kernel = 0;  ///< counted from `firstKernel`, like the window that it writes
    std::int64_t task = 0;
    std::int64_t start = 0;      ///< of that window in its buffer from now on, in bytes
    std::int64_t keptBytes = 0;  ///< from there on, if it slid
  };

  int firstKernel = 0;
  std::vector<Window> windows;  ///< one for each kernel but the last
  std::vector<std::vector<Step>> strips;
  std::int64_t scratchBytes = 0;  ///< the kernels' own, and then the windows

  [[nodiscard]] int lastKernel() const { return firstKernel + static_cast<int>(windows.size()); }
};

/// How a Plan runs: kernels in order, and where everything that they read and write lies.
struct Schedule {
  kernel::Program program;            ///< its outputs are distinct, stored and row-major
  std::vector<Placement> placements;  ///< one for each stage
  std::vector<Buffer> buffers;
  std::vector<Kernel> kernels;
  std::vector<Pipeline> pipelines;
  std::int64_t arenaBytes = 0;
  std::int64_t scratchBytes = 0;  ///< for each thread

  [[nodiscard]] bool isStored(StageId stage) const { return placements[stage].buffer != none; }
  /// The distance in elements from a stored stage's first element to the one that `load` reads.
  [[nodiscard]] kernel::Index addressOf(const kernel::Expr& load) const;
};

/// Buffers and scratch start at multiples of a cache line.
constexpr std::int64_t memoryAlignment = 64;

/// The strides of a dense tensor whose axes lie in memory in `order`, outermost first.
Extents denseStrides(const Extents& extents, const std::vector<int>& order);

/// Every kernel and buffer, for debugging.
std::string toString(const Schedule& schedule);

}  // namespace fusescope
