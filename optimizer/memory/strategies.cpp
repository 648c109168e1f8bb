#include "optimizer/memory/strategies.h"

#include <algorithm>
#include <array>
#include <ranges>
#include <vector>

namespace fusescope::memory {
namespace {

using enum Reach;
using Use = MemoryChoices::Use;

struct Preset {
  std::string_view name;
  Reach recompute;
  bool schedules;
  Reach swap;
};

constexpr auto presets = std::to_array<Preset>({
    {"auto", ToFit, true, ToFit},
    {"default-mem-opt", Never, true, ToFit},
    {"no-mem-opt", Never, false, Never},
    {"manual", Marked, false, Marked},
    {"heuristics", Wherever, true, ToFit},
    {"swapping-heuristics", Never, false, ToFit},
    {"recomputation-heuristics", Wherever, false, Never},
    {"scheduling-heuristics", Never, true, Never},
});

bool isOn(Use use, bool byDefault) { return use == Use::Auto ? byDefault : use == Use::On; }

Reach reachOf(Use use, Reach byDefault) {
  if (use == Use::Auto) return byDefault;
  return use == Use::On ? Wherever : Never;
}

}  // namespace

Strategies strategiesOf(const Recipe& recipe) {
  const MemoryChoices& chosen = recipe.memory;
  const Preset& preset = *std::ranges::find(presets, chosen.preset, &Preset::name);
  const bool isAsked = chosen.budget > 0 || &preset != presets.data();  // for a change to the graph itself
  return {.reuses = isOn(chosen.reuse, true),
          .worksInPlace = isOn(chosen.reuse, true) && isOn(chosen.inPlace, true),
          .reorders = isOn(chosen.reorder, preset.schedules),
          .reordersExports = isOn(chosen.reorder, preset.schedules && isAsked),
          .staysNearPlainRun = preset.schedules && chosen.reuse != Use::Off,
          .overlaps = isOn(chosen.overlap, recipe.running.backend == "vulkan"),
          .splitSums = reachOf(chosen.splitSums, preset.schedules && isAsked ? ToFit : Never),
          .recompute = reachOf(chosen.recompute, preset.recompute),
          .swap = reachOf(chosen.swap, preset.swap),
          .streamWeights = reachOf(chosen.streamWeights, preset.swap == ToFit ? ToFit : Never),
          .patches = reachOf(chosen.patches, chosen.tileCache == "none" ? Never : ToFit)};
}

std::span<const std::string_view> presetNames() {
  static const std::vector names(std::from_range, presets | std::views::transform(&Preset::name));
  return names;
}

}  // namespace fusescope::memory
