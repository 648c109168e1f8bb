#include "optimizer/target.h"

#include <sched.h>
#include <unistd.h>

#include <algorithm>

namespace fusescope {
namespace {

int usableCores() {
  cpu_set_t cores;
  return sched_getaffinity(0, sizeof cores, &cores) == 0 ? std::max(1, CPU_COUNT(&cores)) : 1;
}

std::int64_t cacheBytes(int level, std::int64_t otherwise) {
  const std::int64_t bytes = sysconf(level);
  return bytes > 0 ? bytes : otherwise;
}

}  // namespace

Target Target::host(int threads) {
  Target target;
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx512f")) {
    target = {.vectorLanes = 16, .vectorRegisters = 32};
  } else if (!__builtin_cpu_supports("avx")) {
    target = {.vectorLanes = 4, .vectorRegisters = 16};
  }
#else
  target = {.vectorLanes = 4, .vectorRegisters = 32};  // NEON
#endif
  target.l1Bytes = cacheBytes(_SC_LEVEL1_DCACHE_SIZE, target.l1Bytes);
  target.l2Bytes = cacheBytes(_SC_LEVEL2_CACHE_SIZE, target.l2Bytes);
  target.threads = threads > 0 ? threads : usableCores();
  return target;
}

}  // namespace fusescope
