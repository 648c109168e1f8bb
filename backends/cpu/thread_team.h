#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <vector>

namespace fusescope::cpu {

/// Shares tasks among OpenMP's threads, which oneDNN uses too, so that there is one pool.
class ThreadTeam {
 public:
  explicit ThreadTeam(int threads) : m_shares(threads) {}

  [[nodiscard]] int threads() const { return static_cast<int>(m_shares.size()); }

  /// Calls `body(task, thread)`, which must not throw, for each task. Each thread starts on a stretch of its own, so
  /// that it meets the data that it wrote in the kernel before, and then helps the others. Allocates nothing.
  template <class Body>
  void run(std::int64_t tasks, const Body& body) {
    share(tasks, &body, [](const void* closure, std::int64_t task, int thread) {
      (*static_cast<const Body*>(closure))(task, thread);
    });
  }

  /// As run(), for work that may throw: the first error stops the tasks that have not begun, and is thrown again here.
  void runOrThrow(std::int64_t tasks, const std::function<void(std::int64_t)>& body);

 private:
  /// On a cache line of its own.
  struct alignas(64) Share {
    std::atomic<std::int64_t> next;
    std::int64_t end = 0;
  };

  void share(std::int64_t tasks, const void* closure, void (*call)(const void*, std::int64_t, int));

  std::vector<Share> m_shares;
};

}  // namespace fusescope::cpu
