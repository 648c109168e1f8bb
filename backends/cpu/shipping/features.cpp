#include "backends/cpu/shipping/features.h"

#include <array>
#include <span>

namespace fusescope::cpu {
namespace {

enum CpuidWord : std::uint8_t { Eax, Ebx, Ecx, Edx };
constexpr unsigned extendedLeaf = 0x80000001;

constexpr auto x86Features = std::to_array<FeatureBit>({
    {"sse3", 1, 0, Ecx, 0},
    {"ssse3", 1, 0, Ecx, 9},
    {"sse4.1", 1, 0, Ecx, 19},
    {"sse4.2", 1, 0, Ecx, 20},
    {"popcnt", 1, 0, Ecx, 23},
    {"avx", 1, 0, Ecx, 28},
    {"avx", 0, 0, Eax, 2},
    {"avx2", 7, 0, Ebx, 5},
    {"fma", 1, 0, Ecx, 12},
    {"f16c", 1, 0, Ecx, 29},
    {"movbe", 1, 0, Ecx, 22},
    {"bmi", 7, 0, Ebx, 3},
    {"bmi2", 7, 0, Ebx, 8},
    {"lzcnt", extendedLeaf, 0, Ecx, 5},
    {"avx512f", 7, 0, Ebx, 16},
    {"avx512f", 0, 0, Eax, 7},
    {"avx512dq", 7, 0, Ebx, 17},
    {"avx512cd", 7, 0, Ebx, 28},
    {"avx512bw", 7, 0, Ebx, 30},
    {"avx512vl", 7, 0, Ebx, 31},
    {"avx512ifma", 7, 0, Ebx, 21},
    {"avx512vbmi", 7, 0, Ecx, 1},
    {"avx512vbmi2", 7, 0, Ecx, 6},
    {"avx512vnni", 7, 0, Ecx, 11},
    {"avx512bitalg", 7, 0, Ecx, 12},
    {"avx512vpopcntdq", 7, 0, Ecx, 14},
    {"avx512fp16", 7, 0, Edx, 23},
    {"avx512bf16", 7, 1, Eax, 5},
    {"gfni", 7, 0, Ecx, 8},
    {"avxvnni", 7, 1, Eax, 4},
    {"avxifma", 7, 1, Eax, 23},
    {"avxvnniint8", 7, 1, Edx, 4},
    {"avxneconvert", 7, 1, Edx, 5},
    {"avxvnniint16", 7, 1, Edx, 10},
    {"avx10.1-512", 7, 1, Edx, 19},
    {"egpr", 7, 1, Edx, 21},
    {"sse4a", extendedLeaf, 0, Ecx, 6},
    {"xop", extendedLeaf, 0, Ecx, 11},
    {"fma4", extendedLeaf, 0, Ecx, 16},
    {"tbm", extendedLeaf, 0, Ecx, 21},
});

constexpr auto armFeatures = std::to_array<FeatureBit>({
    {.name = "neon", .bit = 1},
    {.name = "fullfp16", .bit = 10},
    {.name = "rdm", .bit = 12},
    {.name = "complxnum", .bit = 14},
    {.name = "sha3", .bit = 17},
    {.name = "dotprod", .bit = 20},
    {.name = "sve", .bit = 22},
    {.name = "fp16fml", .bit = 23},
    {.name = "sve2", .word = 1, .bit = 1},
    {.name = "fptoint", .word = 1, .bit = 8},
    {.name = "i8mm", .word = 1, .bit = 13},
    {.name = "bf16", .word = 1, .bit = 14},
});

}  // namespace

std::vector<FeatureBit> featuresOf(const Processor& processor) {
  using Bits = std::span<const FeatureBit>;
  std::vector<FeatureBit> features(std::from_range,
                                   processor.triple.starts_with("x86_64") ? Bits(x86Features) : Bits(armFeatures));
  std::erase_if(features, [&](const FeatureBit& feature) { return !processor.has(feature.name); });
  return features;
}

}  // namespace fusescope::cpu
