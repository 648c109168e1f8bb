#include "optimizer/shipping.h"

#include <algorithm>
#include <array>

#include "model/error.h"

namespace fusescope {

std::span<const CpuLevel> cpuLevels() {
  using enum Target::ByteProducts;
  constexpr auto targetWith = [](int lanes, int registers, int l1KiB, int l2KiB, Target::ByteProducts products) {
    return Target{lanes, registers, std::int64_t{l1KiB} << 10, std::int64_t{l2KiB} << 10, 1, products};
  };
  static constexpr auto all = std::to_array<CpuLevel>({
      {"x86-64-v3", "x86_64", "x86-64-v3", "", targetWith(8, 16, 32, 512, Pairs)},
      {"x86-64-v2", "x86_64", "x86-64-v2", "", targetWith(4, 16, 32, 256, Pairs)},
      {"x86-64-v4", "x86_64", "x86-64-v4", "", targetWith(16, 32, 32, 1024, Pairs)},
      {"x86-64-v4+vnni", "x86_64", "x86-64-v4", "+avx512vnni", targetWith(16, 32, 32, 1024, UnsignedBySigned)},
      {"armv8-a", "aarch64", "generic", "", targetWith(4, 32, 32, 256, None)},
      {"armv8.2-a+dotprod", "aarch64", "generic", "+v8.2a,+dotprod", targetWith(4, 32, 64, 512, SignedBySigned)},
  });
  return all;
}

const CpuLevel* cpuLevelOf(const Shipping& shipping) {
  const std::span levels = cpuLevels();
  const auto found = shipping.level.empty() ? std::ranges::find(levels, shipping.architecture, &CpuLevel::architecture)
                                            : std::ranges::find(levels, shipping.level, &CpuLevel::name);
  if (found == levels.end()) return nullptr;
  if (shipping.architecture != "host" && shipping.architecture != found->architecture)
    throw badInput("cpu-level: {} is of {}, and not of {}", found->name, found->architecture, shipping.architecture);
  return &*found;
}

Target shippingTargetOf(const Recipe& recipe) {
  const Target host = Target::host(recipe.threads);
  const CpuLevel* level = cpuLevelOf(recipe.shipping);
  Target target = level ? level->target : host;
  target.threads = host.threads;
  return target;
}

std::string_view hostArchitecture() {
#ifdef __aarch64__
  return "aarch64";
#else
  return "x86_64";
#endif
}

std::vector<Option> shippingOptions() {
  std::vector<std::string_view> levels{"auto"};
  for (const CpuLevel& level : cpuLevels()) levels.push_back(level.name);
  return {
      {.name = "architecture",
       .group = "Compiled library",
       .placeholder = "NAME",
       .help = "What `build` compiles for: this very processor, or Linux on any of an architecture's.",
       .choices = {"host", "x86_64", "aarch64"},
       .get = [](const Recipe& r) { return Option::Items{r.shipping.architecture}; },
       .set = [](Recipe& r, const Option::Items& items) { r.shipping.architecture = items[0]; }},
      {.name = "cpu-level",
       .group = "Compiled library",
       .placeholder = "LEVEL",
       .help = "The instructions that such a library may use; by default x86-64-v3 or armv8-a.",
       .choices = levels,
       .get = [](const Recipe& r) { return Option::Items{r.shipping.level.empty() ? "auto" : r.shipping.level}; },
       .set = [](Recipe& r, const Option::Items& items) { r.shipping.level = items[0] == "auto" ? "" : items[0]; }},
  };
}

}  // namespace fusescope
