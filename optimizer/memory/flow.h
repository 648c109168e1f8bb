#pragma once

#include <cstdint>
#include <vector>

#include "model/graph.h"

namespace fusescope::memory {

/// Tasks in order and the memory that they touch: all that choosing an order, or what to keep, needs to know of a
/// graph's nodes or of a Schedule's kernels.
struct Flow {
  struct Task {
    int source = none;  ///< the node or kernel that it stands for
    std::vector<int> reads;
    std::vector<int> writes;
    std::int64_t scratchBytes = 0;
    double time = 0;
    bool canRepeat = false;

    /// Each once.
    [[nodiscard]] std::vector<int> items() const;
  };

  /// Alive from the first task that touches it to the last.
  struct Item {
    std::int64_t bytes = 0;  ///< 0 for inputs and weights
    bool isOutput = false;   ///< then it lives to the end
    int origin = none;       ///< the value or buffer that it stands for, whose place is its own unless it is a copy
    int swapOf = none;       ///< the item whose contents come back into it
  };

  std::vector<Task> tasks;
  std::vector<Item> items;

  /// For each item, the places of the tasks that touch it, in order.
  [[nodiscard]] std::vector<std::vector<int>> touches() const;
  /// While each task runs, its scratch included.
  [[nodiscard]] std::vector<std::int64_t> liveBytes() const;
  [[nodiscard]] std::int64_t peak() const;
};

/// Of a plain run, node by node. An open dimension counts as some middling size.
Flow flowOf(const Graph& graph);

/// Sums of amounts that each hold over a stretch of steps.
class StepSums {
 public:
  explicit StepSums(std::size_t steps) : m_changes(steps + 1) {}

  /// Both ends are included.
  void add(int first, int last, std::int64_t amount) {
    m_changes[first] += amount;
    m_changes[last + 1] -= amount;
  }
  [[nodiscard]] std::vector<std::int64_t> sums() const;

 private:
  std::vector<std::int64_t> m_changes;
};

}  // namespace fusescope::memory
