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
  bool recomputesCheapValues;
  bool schedules;
  Reach swap;
};

constexpr auto presets = std::to_array<Preset>({
    {"auto", ToFit, false, true, ToFit},
    {"default-mem-opt", Never, false, true, ToFit},
    {"no-mem-opt", Never, false, false, Never},
    {"manual", Marked, false, false, Marked},
    {"heuristics", ToFit, true, true, ToFit},
    {"swapping-heuristics", Never, false, false, ToFit},
    {"recomputation-heuristics", ToFit, true, false, Never},
    {"scheduling-heuristics", Never, false, true, Never},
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
  return {.reuses = isOn(chosen.reuse, true),
          .worksInPlace = isOn(chosen.reuse, true) && isOn(chosen.inPlace, true),
          .reorders = isOn(chosen.reorder, preset.schedules),
          .overlaps = isOn(chosen.overlap, recipe.running.backend == "vulkan"),
          .recomputesCheapValues = preset.recomputesCheapValues && chosen.recompute != Use::Off,
          .splitSums = reachOf(chosen.splitSums, preset.schedules ? ToFit : Never),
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
