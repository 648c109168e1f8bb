#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "model/node_path.h"

namespace fusescope {

/// What lies where in a Plan's arena and when, and what else it needs. For people: back ends read the Schedule.
struct MemoryMap {
  /// A kernel, or all of a pipeline's. A cluster is one or more in a row.
  struct Step {
    int cluster = 0;
    std::int64_t liveBytes = 0;
  };

  /// A stretch of the arena for a stretch of steps.
  struct Block {
    enum class Kind : std::uint8_t {
      Activation,
      Output,
      Recomputed,  ///< an activation, made again
      SwappedIn,   ///< an activation, back from the host or from a file
      Tiles,       ///< of all threads: the parts of tensors that never exist whole
      Scratch,     ///< of all threads: packed and transformed operands
    };

    Kind kind = Kind::Activation;
    std::string name;  ///< of its tensor, or of the cluster whose tiles or scratch it is
    std::int64_t offset = 0;
    std::int64_t bytes = 0;
    int firstStep = 0;  ///< both ends included
    int lastStep = 0;
    bool isInPlace = false;      ///< its first step writes it over a block that ends there
    std::vector<int> producers;  ///< clusters
    std::vector<int> consumers;
    std::vector<NodePath> origins;  ///< of the node that writes it
  };

  /// The memory of the host or of a device, in bytes.
  struct Side {
    // These three add up to the arena. Tiles and scratch are as at the peak.
    std::int64_t activations = 0;
    std::int64_t tiles = 0;
    std::int64_t scratch = 0;
    std::int64_t weights = 0;  ///< as packed; if they are streamed, the room that they pass through
    std::int64_t inputs = 0;
    std::int64_t outputs = 0;
    std::int64_t swapped = 0;  ///< on a device's host: the activations and weights that wait there

    [[nodiscard]] std::int64_t arena() const { return activations + tiles + scratch; }
    [[nodiscard]] std::int64_t total() const { return arena() + weights + inputs + outputs + swapped; }
  };

  /// What one strategy did.
  struct Saving {
    std::string strategy;     ///< the name of its option: "recompute"
    std::string what;         ///< "2 tensors (12 MiB) are computed again"
    bool isPortable = false;  ///< an exported model has it too
  };

  std::vector<Step> steps;
  std::vector<Block> blocks;
  int peakStep = 0;
  std::int64_t lowerBound = 0;  ///< the bytes alive at the peak, under which no placing gets the arena
  Side host;
  std::optional<Side> device;     ///< if there is one, the blocks and the budget are its own
  std::int64_t spilledBytes = 0;  ///< on the CPU: the activations and weights that wait in a file
  std::vector<Saving> savings;

  std::int64_t budget = 0;  ///< 0 for none
  bool countsTotal = false;
  /// If the budget cannot be met: the least that can, and the tensors that force it. The Plan is then that least one,
  /// and no back end runs it.
  std::string shortfall;

  [[nodiscard]] const Side& budgeted() const { return device ? *device : host; }
  /// What a budget is held against.
  [[nodiscard]] std::int64_t counted() const { return countsTotal ? budgeted().total() : budgeted().arena(); }
};

/// The places of the blocks that are alive in a step, the largest first.
std::vector<int> blocksAliveAt(const MemoryMap& map, int step);

/// The least budget in whole KiB that so many bytes meet.
std::int64_t leastBudgetFor(std::int64_t bytes);

}  // namespace fusescope
