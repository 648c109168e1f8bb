#include "optimizer/target.h"

#include <sched.h>
#include <sys/auxv.h>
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

Target::ByteProducts hostByteProducts() {
  using enum Target::ByteProducts;
#ifdef __x86_64__
  // Only those that are as wide as the vectors count.
  if (__builtin_cpu_supports("avx512vnni")) return UnsignedBySigned;
  if (__builtin_cpu_supports("avx512f")) return __builtin_cpu_supports("avx512bw") ? Pairs : None;
  if (__builtin_cpu_supports("avxvnni")) return UnsignedBySigned;
  if (__builtin_cpu_supports("avx")) return __builtin_cpu_supports("avx2") ? Pairs : None;
  return __builtin_cpu_supports("ssse3") ? Pairs : None;
#elifdef __aarch64__
  return (getauxval(AT_HWCAP) & HWCAP_ASIMDDP) != 0 ? SignedBySigned : None;
#else
  return None;
#endif
}

}  // namespace

Target Target::host(int threads) {
  Target target;
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx512f")) {
    target = {.vectorLanes = 16, .vectorRegisters = 32, .hasBf16Products = __builtin_cpu_supports("avx512bf16") != 0};
  } else if (!__builtin_cpu_supports("avx")) {
    target = {.vectorLanes = 4, .vectorRegisters = 16};
  }
#else
  target = {.vectorLanes = 4, .vectorRegisters = 32};  // NEON
#endif
  target.byteProducts = hostByteProducts();
  target.l1Bytes = cacheBytes(_SC_LEVEL1_DCACHE_SIZE, target.l1Bytes);
  target.l2Bytes = cacheBytes(_SC_LEVEL2_CACHE_SIZE, target.l2Bytes);
  target.threads = threads > 0 ? threads : usableCores();
  return target;
}

}  // namespace fusescope
