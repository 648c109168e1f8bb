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
  /// In the arena.
  enum class Role : std::uint8_t {
    Result,
    Recomputed,
    SwappedIn,
    Patch,    ///< a window of a PatchRun; `bytes` is the window's size
    Scratch,  ///< of all threads; it has no stage
  };

  Home home = Home::Arena;
  Role role = Role::Result;
  StageId stage = none;  ///< the stage that fills it
  std::int64_t bytes = 0;
  std::int64_t offset = 0;  ///< in the arena, in bytes
  int firstKernel = 0;      ///< its lifetime in the arena, both ends included
  int lastKernel = none;
  int inPlaceOf = none;  ///< the buffer that it is written over, element by element, by the last kernel to read that
  int swapOf = none;     ///< the buffer whose contents come back into it

  /// Whether it has a place in the arena.
  [[nodiscard]] bool isPlaced() const { return lastKernel != none; }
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
  bool batchIsInner = false;     ///< tasks are counted through the batches before they go on to the next block of rows

  Workgroup workgroup;  ///< on a GPU, where each is a task: a block of one panel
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
  bool isPatched = false;  ///< its tasks are run a few at a time, by a PatchRun
  StageId repeats = none;  ///< if it computes a stage again, that stage

  std::int64_t scratchOffset = 0;  ///< of the first thread's scratch in the arena
  std::int64_t scratchStride = 0;  ///< from there to the next thread's
  /// If its weights are streamed, where they come to lie in the room for that.
  std::optional<std::int64_t> weightOffset;

  /// The expressions that it computes.
  [[nodiscard]] std::vector<kernel::Expr> expressions() const;
  /// The stages that it loads but does not compute, each once.
  [[nodiscard]] std::vector<StageId> reads() const;
  /// Those that it loads in a run: all but the constants that are only in its panels.
  [[nodiscard]] std::vector<StageId> readsUnpacked() const;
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

/// Kernels in a row that run patch by patch, to save memory. Each patch takes every kernel some tasks further, with all
/// threads or on a GPU, so no task runs twice. The tensors that only they use exist as windows in the arena.
struct PatchRun {
  /// Where a window is during a patch, in bytes.
  struct Slide {
    std::int64_t start = 0;      ///< in the whole tensor
    std::int64_t shift = 0;      ///< from where it was
    std::int64_t keptBytes = 0;  ///< that move down by `shift` before the patch's kernels run
  };
  struct Patch {
    std::vector<Slide> slides;            ///< for each window
    std::vector<kernel::Interval> tasks;  ///< for each kernel; it may have none
  };

  int firstKernel = 0;
  int lastKernel = 0;
  std::vector<int> windows;  ///< buffers
  std::vector<Patch> patches;

  /// Where a buffer's window is during a patch; 0 for one that is whole.
  [[nodiscard]] std::int64_t startOf(int buffer, const Patch& patch) const;
};

/// What is done to memory between kernels. Swapped tensors and streamed weights wait on the host, or in a file.
struct Move {
  enum class Kind : std::uint8_t { SwapOut, Poison, SwapIn, FetchWeights };

  Kind kind = Kind::SwapOut;
  int subject = none;            ///< a buffer, or the kernel whose weights are fetched
  std::int64_t storeOffset = 0;  ///< of a swap, among all that are swapped
  int start = 0;                 ///< it is begun before this kernel,
  int finish = 0;                ///< and done before this one, which is later if it overlaps

  [[nodiscard]] bool overlaps() const { return finish > start; }
};

/// Kernels that run as one: a pipeline's, a PatchRun's, or a single one. What one of them touches is in use during all.
struct KernelSpan {
  int first = 0;
  int last = 0;
};

/// How a Plan runs: kernels in order, and where everything that they read and write lies.
struct Schedule {
  kernel::Program program;            ///< its outputs are distinct, stored and row-major
  std::vector<Placement> placements;  ///< one for each stage
  std::vector<Buffer> buffers;
  std::vector<Kernel> kernels;
  std::vector<Pipeline> pipelines;
  std::vector<PatchRun> patchRuns;
  std::vector<Move> moves;      ///< in the order that they are begun, and only between spans
  std::int64_t arenaBytes = 0;  ///< with every thread's scratch
  std::int64_t swapBytes = 0;
  std::int64_t weightRoomBytes = 0;

  /// All kernels, in order.
  [[nodiscard]] std::vector<KernelSpan> spans() const;
  /// Null if the kernel is in none.
  [[nodiscard]] const Pipeline* pipelineOf(int kernel) const;
  [[nodiscard]] const PatchRun* patchRunOf(int kernel) const;
  [[nodiscard]] int bufferOf(StageId stage) const { return placements[stage].buffer; }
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
