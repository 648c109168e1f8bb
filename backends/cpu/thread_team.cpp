#include "backends/cpu/thread_team.h"

#include <omp.h>

#include <exception>
#include <ranges>
#include <thread>

#include "optimizer/target.h"

namespace fusescope::cpu {
namespace {

/// Spins, as the wait is seldom longer than one task, but not for ever: the task may be waiting for this core.
void waitUntil(const std::atomic<std::int64_t>& counter, std::int64_t value) {
  constexpr int spinsBeforeYielding = 4000;
  for (int spins = 0; counter.load(std::memory_order_acquire) < value;) {
    if (spins == spinsBeforeYielding) {
      std::this_thread::yield();
      continue;
    }
    ++spins;
#ifdef __x86_64__
    __builtin_ia32_pause();
#endif
  }
}

}  // namespace

ThreadTeam::ThreadTeam(int threads, const std::vector<std::int64_t>& tasksInEachPhase, Task task)
    : m_threads(threads),
      m_phases(tasksInEachPhase.size()),
      m_shares(m_phases.size() * threads),
      m_task(std::move(task)) {
  for (auto&& [phase, tasks] : std::views::zip(m_phases, tasksInEachPhase)) phase.tasks = tasks;
}

void ThreadTeam::run(std::size_t first, std::size_t end, bool timed) {
  bool isWorthSharing = false;
  for (std::size_t number = first; number < end; ++number) {
    const std::int64_t tasks = m_phases[number].tasks;
    isWorthSharing = isWorthSharing || tasks > 1;
    m_phases[number].done.store(0, std::memory_order_relaxed);
    const auto boundary = [&](int thread) { return ((tasks * thread) + m_threads - 1) / m_threads; };
    for (int thread = 0; thread < m_threads; ++thread) {
      Share& share = m_shares[(number * m_threads) + thread];
      share.next.store(boundary(thread), std::memory_order_relaxed);
      share.end = boundary(thread + 1);
      share.stint = {};
    }
  }
#pragma omp parallel num_threads(m_threads) if (isWorthSharing)
  for (std::size_t number = first; number < end; ++number) work(number, omp_get_thread_num(), timed);
}

void ThreadTeam::work(std::size_t number, int thread, bool timed) {
  Phase& phase = m_phases[number];
  if (phase.tasks == 0) return;
  std::int64_t done = 0;
  Stint stint{timed ? Clock::now() : Clock::time_point()};
  // A lone task stays with the first thread, whose cache has what the lone task before it wrote.
  const int shares = phase.tasks > 1 || thread == 0 ? m_threads : 0;
  for (int turn = 0; turn < shares; ++turn) {
    Share& share = m_shares[(number * m_threads) + ((thread + turn) % m_threads)];
    while (share.next.load(std::memory_order_relaxed) < share.end) {
      const std::int64_t task = share.next.fetch_add(1, std::memory_order_relaxed);
      if (task >= share.end) break;
      m_task(number, task, thread);
      ++done;
    }
  }
  if (done > 0 && timed) {
    stint.end = Clock::now();
    m_shares[(number * m_threads) + thread].stint = stint;
  }
  const bool isLast = done > 0 && phase.done.fetch_add(done, std::memory_order_acq_rel) + done == phase.tasks;
  if (isLast && timed) phase.end = stint.end;
  waitUntil(phase.done, phase.tasks);
}

void forEachInParallel(std::int64_t count, const std::function<void(std::int64_t)>& body) {
  std::atomic_flag failed;
  std::exception_ptr error;
#pragma omp parallel for schedule(dynamic) num_threads(Target::host().threads)
  for (std::int64_t number = 0; number < count; ++number) {
    try {
      if (!failed.test()) body(number);
    } catch (...) {
      if (!failed.test_and_set()) error = std::current_exception();
    }
  }
  if (error) std::rethrow_exception(error);
}

}  // namespace fusescope::cpu
