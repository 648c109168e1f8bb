#pragma once

#include <atomic>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <vector>

namespace fusescope::cpu {

/// Runs phases of independent tasks, one phase after another, on OpenMP's threads: oneDNN uses them too, so there is
/// one pool. A phase ends when its tasks are done, not when every thread has turned up, so a busy machine that keeps a
/// thread waiting costs that thread's share and no more.
class ThreadTeam {
 public:
  using Clock = std::chrono::steady_clock;
  /// Must not throw.
  using Task = std::function<void(std::size_t phase, std::int64_t task, int thread)>;

  struct Stint {
    Clock::time_point start;
    Clock::time_point end;
  };

  ThreadTeam(int threads, const std::vector<std::int64_t>& tasksInEachPhase, Task task);

  /// Runs the phases in [first, end). Allocates nothing.
  void run(std::size_t first, std::size_t end, bool timed);
  /// When a phase that has tasks ended, in the last timed run.
  [[nodiscard]] Clock::time_point endOf(std::size_t phase) const { return m_phases[phase].end; }
  /// When the thread worked on the phase, in the last timed run. It has no length if the thread got no task.
  [[nodiscard]] Stint stintOf(std::size_t phase, int thread) const {
    return m_shares[(phase * m_threads) + thread].stint;
  }

 private:
  static constexpr std::size_t cacheLine = 64;

  struct alignas(cacheLine) Phase {
    std::int64_t tasks = 0;
    std::atomic<std::int64_t> done;
    Clock::time_point end;
  };
  /// The tasks that a thread starts on: the same stretch in each phase, so that it meets the data that it wrote.
  struct alignas(cacheLine) Share {
    std::atomic<std::int64_t> next;
    std::int64_t end = 0;
    Stint stint;  ///< of its thread, on this share and on others'
  };

  void work(std::size_t number, int thread, bool timed);

  int m_threads;
  std::vector<Phase> m_phases;
  std::vector<Share> m_shares;  ///< for each phase, one for each thread
  Task m_task;
};

/// Calls `body` for 0, 1, ... on every core. The first error stops those that have not begun, and is thrown again here.
void forEachInParallel(std::int64_t count, const std::function<void(std::int64_t)>& body);

}  // namespace fusescope::cpu
