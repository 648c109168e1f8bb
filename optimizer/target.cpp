#include "optimizer/target.h"

#include "model/system/host.h"

namespace fusescope {
namespace {

Target::ByteProducts hostByteProducts() {
  using enum Target::ByteProducts;
#ifdef __x86_64__
  // Only those that are as wide as the vectors count.
  if (__builtin_cpu_supports("avx512vnni")) return UnsignedBySigned;
  if (__builtin_cpu_supports("avx512f")) return __builtin_cpu_supports("avx512bw") ? Pairs : None;
  if (__builtin_cpu_supports("avxvnni")) return UnsignedBySigned;
  if (__builtin_cpu_supports("avx")) return __builtin_cpu_supports("avx2") ? Pairs : None;
  return __builtin_cpu_supports("ssse3") ? Pairs : None;
#else
  return hasArmDotProducts() ? SignedBySigned : None;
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
  if (const std::int64_t bytes = dataCacheBytes(1)) target.l1Bytes = bytes;
  if (const std::int64_t bytes = dataCacheBytes(2)) target.l2Bytes = bytes;
  target.threads = threads > 0 ? threads : usableCores();
  return target;
}

}  // namespace fusescope
