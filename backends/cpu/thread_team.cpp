#include "backends/cpu/thread_team.h"

#include <omp.h>

#include <exception>

namespace fusescope::cpu {

void ThreadTeam::share(std::int64_t tasks, const void* closure, void (*call)(const void*, std::int64_t, int)) {
  const int count = threads();
  if (tasks <= 1 || count == 1) {
    for (std::int64_t task = 0; task < tasks; ++task) call(closure, task, 0);
    return;
  }
  for (int thread = 0; thread < count; ++thread) {
    m_shares[thread].next.store(tasks * thread / count, std::memory_order_relaxed);
    m_shares[thread].end = tasks * (thread + 1) / count;
  }
#pragma omp parallel num_threads(count)
  {
    const int thread = omp_get_thread_num();
    for (int turn = 0; turn < count; ++turn) {
      Share& share = m_shares[(thread + turn) % count];
      while (share.next.load(std::memory_order_relaxed) < share.end) {
        const std::int64_t task = share.next.fetch_add(1, std::memory_order_relaxed);
        if (task < share.end) call(closure, task, thread);
      }
    }
  }
}

void ThreadTeam::runOrThrow(std::int64_t tasks, const std::function<void(std::int64_t)>& body) {
  std::atomic_flag failed;
  std::exception_ptr error;
  run(tasks, [&](std::int64_t task, int /*thread*/) {
    try {
      if (!failed.test()) body(task);
    } catch (...) {
      if (!failed.test_and_set()) error = std::current_exception();
    }
  });
  if (error) std::rethrow_exception(error);
}

}  // namespace fusescope::cpu
