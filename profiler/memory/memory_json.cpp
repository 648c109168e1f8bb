#include "profiler/memory/memory_json.h"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <ranges>

#include "model/letter_case.h"
#include "profiler/runs/run_json.h"

namespace fusescope {
namespace {

Json bytesOrNull(std::int64_t bytes) { return bytes > 0 ? Json(bytes) : Json(); }

Json jsonOfSide(const MemoryMap::Side& side, std::int64_t measured) {
  return {{"activations", side.activations}, {"tiles", side.tiles},
          {"scratch", side.scratch},         {"arena", side.arena()},
          {"weights", side.weights},         {"inputs", side.inputs},
          {"outputs", side.outputs},         {"swapped", side.swapped},
          {"total", side.total()},           {"measured", bytesOrNull(measured)}};
}

Json jsonOfSavings(const std::vector<MemoryMap::Saving>& savings) {
  Json list = Json::array();
  for (const MemoryMap::Saving& saving : savings)
    list.push_back({{"strategy", saving.strategy}, {"what", saving.what}, {"portable", saving.isPortable}});
  return list;
}

}  // namespace

Json jsonOf(const MemoryMap::Block& block) {
  std::string kind = lowerCased(nameOf(block.kind));
  std::ranges::replace(kind, ' ', '-');
  return {{"name", block.name},
          {"kind", kind},
          {"offset", block.offset},
          {"bytes", block.bytes},
          {"first_step", block.firstStep},
          {"last_step", block.lastStep},
          {"in_place", block.isInPlace},
          {"node_paths", jsonOf(std::span(block.origins))}};
}

Json jsonOfMemory(const Plan& plan, const MemoryTaken& taken) {
  constexpr std::size_t mostBlocks = 10;
  if (!plan.memory) return {};
  const MemoryMap& map = *plan.memory;
  Json largest = Json::array();
  for (const int block : blocksAliveAt(map, map.peakStep) | std::views::take(mostBlocks))
    largest.push_back(jsonOf(map.blocks[block]));
  return {{"budget", bytesOrNull(map.budget)},
          {"counts", map.countsTotal ? "total" : "arena"},
          {"counted", map.counted()},
          {"fits", map.shortfall.empty()},
          {"lower_bound", map.lowerBound},
          {"host", jsonOfSide(map.host, taken.host)},
          {"device", map.device ? jsonOfSide(*map.device, taken.device) : Json()},
          {"spilled", map.spilledBytes},
          {"steps", map.steps.size()},
          {"peak_step", map.peakStep},
          {"at_peak", largest},
          {"savings", jsonOfSavings(map.savings)}};
}

Json jsonOf(const SwitchCosts& costs) {
  Json list = Json::array();
  for (const SwitchCost& cost : costs.switches) {
    Json& entry = list.emplace_back(Json{{"strategy", cost.which.name},
                                         {"in_use", cost.isInUse},
                                         {"bytes_without", cost.bytesWithout},
                                         {"bytes_with", cost.bytesWith}});
    entry.update(cost.race ? jsonOf(*cost.race) : Json{{"not_measured", cost.whyNoRace}});
  }
  return list;
}

Json jsonOf(const Tradeoff& tradeoff) {
  Json list = Json::array();
  for (const Tradeoff::Point& point : tradeoff.points) {
    list.push_back({{"budget", bytesOrNull(point.budget)},
                    {"counted", point.bytes},
                    {"latency_ms", jsonOf(point.latency)},
                    {"within_noise", tradeoff.changeOf(point).isNoise},
                    {"savings", jsonOfSavings(point.savings)}});
  }
  return list;
}

}  // namespace fusescope
