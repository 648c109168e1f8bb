#include "optimizer/memory/options.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <ranges>

#include "model/error.h"
#include "optimizer/memory/strategies.h"
#include "optimizer/option_values.h"

namespace fusescope {
namespace {

using namespace spelling;  // NOLINT(google-build-using-namespace): the table reads better without the prefix

constexpr auto switches = std::to_array<MemorySwitch>({
    {"reuse-buffers", "Reuse buffers", "Tensors that are never alive together share their memory.",
     &MemoryChoices::reuse},
    {"in-place", "In place", "A kernel writes its result over an operand that nothing needs afterwards.",
     &MemoryChoices::inPlace},
    {"reorder", "Reorder", "Runs branches in the order that needs the least memory.", &MemoryChoices::reorder},
    {"split-sums", "Split sums", "Adds up a wide Sum or a tree of Adds one input at a time.",
     &MemoryChoices::splitSums},
    {"recompute", "Recompute", "Computes a tensor again instead of keeping it across the peak.",
     &MemoryChoices::recompute},
    {"swap", "Swap", "Moves a waiting tensor to the host and back; on the CPU, to a file.", &MemoryChoices::swap},
    {"stream-weights", "Stream weights", "Fetches each kernel's weights just before it runs, from the host or a file.",
     &MemoryChoices::streamWeights},
    {"patches", "Patch by patch", "Takes a few lines at a time through several layers, even where that is slower.",
     &MemoryChoices::patches},
    {"overlap-swaps", "Overlap swaps", "Swaps while kernels run; by default on a GPU only.", &MemoryChoices::overlap},
});

constexpr auto useNames = std::to_array<std::string_view>({"auto", "on", "off"});
constexpr std::array markNames{memory::recomputeMark, memory::swapMark};

/// The largest first.
constexpr auto byteUnits = std::to_array<std::pair<std::string_view, std::int64_t>>({{"GiB", 1 << 30},
                                                                                     {"MiB", 1 << 20},
                                                                                     {"KiB", 1 << 10},
                                                                                     {"", 1},
                                                                                     {"B", 1},
                                                                                     {"G", 1 << 30},
                                                                                     {"M", 1 << 20},
                                                                                     {"K", 1 << 10},
                                                                                     {"GB", 1'000'000'000},
                                                                                     {"MB", 1'000'000},
                                                                                     {"kB", 1000}});

template <std::size_t Place>
Option switchOption() {
  return {.name = switches[Place].name,
          .placeholder = "USE",
          .help = switches[Place].help,
          .choices = {useNames.begin(), useNames.end()},
          .get =
              [](const Recipe& r) {
                return Items{std::string(useNames[std::to_underlying(r.memory.*switches[Place].use)])};
              },
          .set =
              [](Recipe& r, const Items& items) {
                const auto place = std::ranges::find(useNames, items[0]) - useNames.begin();
                r.memory.*switches[Place].use = static_cast<MemoryChoices::Use>(place);
              }};
}

template <std::size_t... Places>
std::vector<Option> switchOptions(std::index_sequence<Places...> /*places*/) {
  return {switchOption<Places>()...};
}

}  // namespace

std::span<const MemorySwitch> memorySwitches() { return switches; }

std::int64_t bytesFrom(std::string_view text) {
  constexpr double mostBytes = 1e15;
  const std::string_view amount = trimmed(text);
  const std::size_t digits = std::min(amount.find_first_not_of("0123456789."), amount.size());
  const std::string unit = normalized(trimmed(amount.substr(digits)));
  const auto* found = std::ranges::find(byteUnits, unit, [](const auto& known) { return normalized(known.first); });
  if (digits == 0 || found == byteUnits.end()) throw badInput("'{}' is not an amount of memory, such as 64MiB", text);
  const double bytes = amountFrom(amount.substr(0, digits)) * static_cast<double>(found->second);
  if (found->second == 1 && bytes != std::floor(bytes))
    throw badInput("'{}' lacks a unit, as in {}MiB", text, amount.substr(0, digits));
  if (bytes > mostBytes) throw badInput("'{}' is more than any machine has", text);
  return bytes > 0 ? std::max<std::int64_t>(std::llround(bytes), 1) : 0;
}

std::string spelledBytes(std::int64_t bytes) {
  if (bytes == 0) return "0";
  const auto* unit = std::ranges::find_if(byteUnits, [&](const auto& known) { return bytes % known.second == 0; });
  return formatted("{}{}", bytes / unit->second, unit->first);
}

std::vector<Option> memoryOptions() {
  using enum Option::Type;
  std::vector<Option> all{
      {.name = "memory-budget",
       .placeholder = "BYTES",
       .help = "Takes the fastest plan whose activations, tiles and scratch fit in this, such as 8MiB; 0 for no limit.",
       .get = [](const Recipe& r) { return Items{spelledBytes(r.memory.budget)}; },
       .set = [](Recipe& r, const Items& items) { r.memory.budget = bytesFrom(items[0]); }},
      asFlag<&Recipe::memory, &MemoryChoices::countsTotal>(
          {.name = "total-memory", .help = "Has the budget count the inputs, the outputs and the packed weights too."}),
      {.name = "memory-strategy",
       .placeholder = "PRESET",
       .help = "Which of recomputing, scheduling and swapping may be used, by name or by number from 0 to 6.",
       .choices = {memory::presetNames().begin(), memory::presetNames().end()},
       .get = [](const Recipe& r) { return Items{r.memory.preset}; },
       .set = [](Recipe& r, const Items& items) { r.memory.preset = items[0]; }},
  };
  all.append_range(switchOptions(std::make_index_sequence<switches.size()>()));
  all.append_range(std::vector<Option>{
      {.name = "memory-marks",
       .type = List,
       .placeholder = "recompute@NODE;swap@NODE;...",
       .help = "Does not keep a node's result while it waits, but computes it again or swaps it.",
       .separator = ';',
       .get = [](const Recipe& r) { return itemsOf(r.memory.marks); },
       .set = [](Recipe& r, const Items& items) { r.memory.marks = nodeChoicesFrom(items, markNames); }},
      {.name = "tile-cache",
       .placeholder = "CACHE",
       .help = "The cache that tiles are sized for; with none, every layer's result is stored whole.",
       .choices = {"l2", "l1", "none"},
       .get = [](const Recipe& r) { return Items{r.memory.tileCache}; },
       .set = [](Recipe& r, const Items& items) { r.memory.tileCache = items[0]; }},
      asFlag<&Recipe::memory, &MemoryChoices::poison>(
          {.name = "poison", .help = "For debugging: fills each buffer with NaNs as soon as it is free."}),
  });
  for (Option& option : all) {
    option.group = "Memory";
    option.isOursAlone = option.name != "reorder" && option.name != "split-sums" && option.name != "memory-strategy";
  }
  return all;
}

}  // namespace fusescope
