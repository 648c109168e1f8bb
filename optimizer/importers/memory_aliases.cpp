#include "optimizer/importers/memory_aliases.h"

#include <array>
#include <ranges>

#include "optimizer/memory/strategies.h"
#include "optimizer/option_values.h"

namespace fusescope {
namespace {

void importSingleStream(const Import& import) {
  const bool isSingle = spelling::flagFrom(import.value);
  if (!import.valueOf("overlap-swaps"))
    import.recipe.memory.overlap = isSingle ? MemoryChoices::Use::Off : MemoryChoices::Use::On;
}

}  // namespace

std::vector<Alias> memoryAliases() {
  std::vector<Alias> all{
      {"ATC", "disable_reuse_memory", "0", {}},
      {"ATC", "disable_reuse_memory", "1", {{"reuse-buffers", "off"}}},
      {"ATC", "buffer_optimize", "l1_optimize", {{"tile-cache", "l1"}}},
      {"ATC", "buffer_optimize", "l2_optimize", {{"tile-cache", "l2"}}},
      {"ATC", "buffer_optimize", "off_optimize", {{"tile-cache", "none"}}},
      {"ATC", "enable_single_stream", "false", {{"overlap-swaps", "on"}}, nullptr, importSingleStream},
  };
  constexpr auto numbers = std::to_array<std::string_view>({"0", "1", "2", "3", "4", "5", "6"});
  for (const auto& [number, preset] : std::views::zip(numbers, memory::presetNames().subspan(1))) {
    all.push_back({.tool = "Grappler",
                   .name = "memory-strategy",
                   .value = number,
                   .effects = {{"memory-strategy", preset}},
                   .overrides = true});
  }
  return all;
}

}  // namespace fusescope
