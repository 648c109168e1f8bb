#pragma once

#include <exception>
#include <memory>
#include <semaphore>
#include <span>
#include <thread>
#include <vector>

#include "backends/cpu/packing.h"
#include "backends/cpu/thread_team.h"
#include "model/system/spill_file.h"

namespace fusescope::cpu {

/// Carries out a Schedule's Moves, with a file for the host. Those that overlap with kernels get a thread of their own.
class Mover {
 public:
  Mover(const Schedule& schedule, const PackedWeights& weights);
  ~Mover();
  Mover(const Mover&) = delete;
  Mover& operator=(const Mover&) = delete;

  /// Whether the threads must stop before this kernel for moveBefore().
  [[nodiscard]] bool actsBefore(std::size_t kernel) const { return m_actsBefore[kernel]; }
  /// Finishes the moves that are under way, and begins those of this kernel. The weights' room follows the arena.
  void moveBefore(std::size_t kernel, std::byte* arena);
  /// When each of the Schedule's moves was last carried out.
  [[nodiscard]] std::span<const ThreadTeam::Stint> stints() const { return m_stints; }

 private:
  void carryOut(std::span<const Move> moves);
  void serve(const std::stop_token& stop);
  void awaitBackground();

  const Schedule& m_schedule;
  const PackedWeights& m_weights;
  std::unique_ptr<SpillFile> m_swapped;
  std::vector<bool> m_actsBefore;
  std::vector<ThreadTeam::Stint> m_stints;
  std::byte* m_arena = nullptr;

  std::span<const Move> m_background;  ///< empty when its thread is idle
  std::exception_ptr m_failure;
  std::binary_semaphore m_begun{0};
  std::binary_semaphore m_done{0};
  std::jthread m_thread;
};

}  // namespace fusescope::cpu
