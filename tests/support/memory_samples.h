#pragma once

#include <algorithm>
#include <memory>
#include <random>

#include "optimizer/memory/map.h"
#include "optimizer/plan.h"
#include "tests/support/models.h"

namespace fusescope::test {

/// Five convolutions, of which the first one's result, named like markup, waits while three others run.
inline Model modelWithSkip() {
  return withSeededWeights(modelOf(R"(
      g (float[1,4,64,64] x, float[32,4,1,1] u, float[32,32,3,3] v, float[4,32,1,1] w) => (float[1,4,64,64] y) {
        [stem] "<b>skip&" = Conv(x, u)
        [one] a = Conv <pads = [1,1,1,1]> ("<b>skip&", v)
        [two] b = Conv <pads = [1,1,1,1]> (a, v)
        [three] c = Conv <pads = [1,1,1,1]> (b, v)
        [join] d = Add(c, "<b>skip&")
        [head] y = Conv(d, w) })"));
}

/// Only a map and its cluster. `lanes` stretches of the arena are each handed from block to block, of any size and
/// life.
inline PlanPtr crowdedPlan(int blocks, int steps, int lanes) {
  constexpr std::int64_t laneBytes = 1 << 16;
  std::minstd_rand random(1);
  MemoryMap map{.steps = std::vector<MemoryMap::Step>(steps), .host = {.activations = lanes * laneBytes}};
  const int life = steps / (blocks / lanes);
  for (int place = 0; place < blocks; ++place) {
    const int first = place / lanes * life;
    const MemoryMap::Block& block = map.blocks.emplace_back(
        MemoryMap::Block{.kind = static_cast<MemoryMap::Block::Kind>(random() % 3 == 0 ? random() % 6 : 0),
                         .name = "t" + std::to_string(place),
                         .offset = place % lanes * laneBytes,
                         .bytes = 1 + static_cast<std::int64_t>(random() % laneBytes),
                         .firstStep = first,
                         .lastStep = first + static_cast<int>(random() % life),
                         .producers = {0}});
    for (int step = block.firstStep; step <= block.lastStep; ++step) map.steps[step].liveBytes += block.bytes;
  }
  map.peakStep =
      static_cast<int>(std::ranges::max_element(map.steps, {}, &MemoryMap::Step::liveBytes) - map.steps.begin());
  map.lowerBound = map.steps[map.peakStep].liveBytes;
  return std::make_shared<const Plan>(Plan{.clusters = {{.name = "all", .summary = "Add"}},
                                           .memory = std::make_shared<const MemoryMap>(std::move(map))});
}

}  // namespace fusescope::test
