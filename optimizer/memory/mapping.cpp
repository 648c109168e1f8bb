#include "optimizer/memory/mapping.h"

#include <algorithm>
#include <ranges>

#include "model/units.h"
#include "optimizer/cluster_names.h"
#include "optimizer/dfp/times.h"
#include "optimizer/memory/needs.h"
#include "optimizer/memory/options.h"
#include "optimizer/memory/passes.h"
#include "optimizer/memory/weights.h"

namespace fusescope::memory {
namespace {

using Block = MemoryMap::Block;

Block::Kind kindOf(const Schedule& schedule, const Buffer& buffer) {
  switch (buffer.role) {
    case Buffer::Role::Result: return Block::Kind::Activation;
    case Buffer::Role::Recomputed: return Block::Kind::Recomputed;
    case Buffer::Role::SwappedIn: return Block::Kind::SwappedIn;
    case Buffer::Role::Patch: return Block::Kind::Tiles;
    case Buffer::Role::Scratch: break;
  }
  const bool holdsTiles = schedule.pipelineOf(buffer.firstKernel) ||
                          std::holds_alternative<LoopNest>(schedule.kernels[buffer.firstKernel].work);
  return holdsTiles ? Block::Kind::Tiles : Block::Kind::Scratch;
}

Block blockOf(const Draft& draft, const Buffer& buffer, std::span<const Cluster> clusters) {
  Block block{.kind = kindOf(draft.schedule, buffer),
              .offset = buffer.offset,
              .bytes = buffer.bytes,
              .isInPlace = buffer.inPlaceOf != none};
  if (buffer.stage == none) {
    const int cluster = draft.schedule.kernels[buffer.firstKernel].cluster;
    block.name = clusters[cluster].name;
    block.producers = block.consumers = {cluster};
    block.origins = clusters[cluster].origins;
    return block;
  }
  const kernel::Stage& stage = draft.stage(buffer.stage);
  block.name = stage.name;
  if (stage.node == none) return block;
  const Node& node = draft.graph.nodes[stage.node];
  if (block.name.empty()) block.name = formatted("inside {}", clusterNameOf(node));
  block.origins = node.origins;
  return block;
}

void addBlocks(const Draft& draft, std::span<const Cluster> clusters, MemoryMap& map) {
  const Schedule& schedule = draft.schedule;
  const std::vector<std::int64_t> live = liveBytesOf(schedule);
  std::vector<int> stepOf;
  for (const KernelSpan span : schedule.spans()) {
    stepOf.resize(span.last + 1, static_cast<int>(map.steps.size()));
    map.steps.push_back({schedule.kernels[span.first].cluster, live[span.first]});
  }
  std::vector<Block> blocks(schedule.buffers.size());
  for (auto&& [buffer, block] : std::views::zip(schedule.buffers, blocks)) {
    if (!buffer.isPlaced()) continue;
    block = blockOf(draft, buffer, clusters);
    block.firstStep = stepOf[buffer.firstKernel];
    block.lastStep = stepOf[buffer.lastKernel];
  }
  const auto note = [](std::vector<int>& users, int cluster) {
    if (users.empty() || users.back() != cluster) users.push_back(cluster);
  };
  for (const Kernel& launch : schedule.kernels) {
    for (const StageId stage : launch.reads()) note(blocks[schedule.bufferOf(stage)].consumers, launch.cluster);
    for (const StageId stage : launch.writes) note(blocks[schedule.bufferOf(stage)].producers, launch.cluster);
  }
  for (auto&& [buffer, block] : std::views::zip(schedule.buffers, blocks)) {
    for (int from = buffer.swapOf; from != none && block.producers.empty(); from = schedule.buffers[from].swapOf)
      block.producers = blocks[from].producers;
  }
  for (const StageId output : schedule.program.outputs) blocks[schedule.bufferOf(output)].kind = Block::Kind::Output;
  std::erase_if(blocks, [](const Block& block) { return block.bytes == 0; });
  map.blocks = std::move(blocks);
}

/// The largest first. One that is written in place there is counted as the operand that it lies over.
std::vector<const Block*> blocksAtPeak(const MemoryMap& map) {
  std::vector<const Block*> alive;
  for (const int place : blocksAliveAt(map, map.peakStep)) {
    const Block& block = map.blocks[place];
    if (!block.isInPlace || block.firstStep < map.peakStep) alive.push_back(&block);
  }
  return alive;
}

void addSides(const Schedule& schedule, MemoryMap& map) {
  const WeightBytes weights = weightBytesIn(schedule);
  MemoryMap::Side own{.weights = weights.resident, .inputs = bytesOfStages(schedule, schedule.program.inputs)};
  for (const Block* block : blocksAtPeak(map)) {
    if (block->kind == Block::Kind::Tiles) own.tiles += block->bytes;
    if (block->kind == Block::Kind::Scratch) own.scratch += block->bytes;
  }
  own.activations = schedule.arenaBytes - own.tiles - own.scratch;
  const std::int64_t waiting = schedule.swapBytes + weights.streamed;
  if (usesGpu(schedule)) {
    map.device = own;
    map.host = {.inputs = own.inputs, .swapped = waiting};
    // What is pinned to the CPU runs in an arena there that has the device's layout.
    if (!std::ranges::all_of(schedule.kernels, &Kernel::onGpu)) map.host.activations = schedule.arenaBytes;
  } else {
    map.host = own;
    map.spilledBytes = waiting;
  }
  map.host.outputs = bytesOfStages(schedule, schedule.program.outputs);
}

std::string_view prefixOf(Block::Kind kind) {
  if (kind == Block::Kind::Tiles) return "tiles of ";
  return kind == Block::Kind::Scratch ? "scratch of " : "";
}

std::string shortfallOf(const MemoryMap& map, std::span<const Cluster> clusters) {
  constexpr std::size_t mostNamed = 4;
  const auto size = [](std::int64_t bytes) { return formatBytes(dfp::real(bytes)); };
  const std::vector<const Block*> alive = blocksAtPeak(map);
  std::string tensors = joined(alive | std::views::take(mostNamed), ", ", [&](const Block* block) {
    return formatted("{}'{}' ({})", prefixOf(block->kind), block->name, size(block->bytes));
  });
  if (alive.size() > mostNamed) tensors += formatted(" and {} more", alive.size() - mostNamed);
  const MemoryMap::Side& side = map.budgeted();
  std::string text = describeShortfall(map.budget, map.counted());
  if (map.countsTotal)
    text += formatted(", of which weights take {}, and inputs and outputs {}", size(side.weights),
                      size(side.inputs + side.outputs));
  if (alive.empty()) return text;
  return formatted("{}. The peak is at '{}', which needs {}", text, clusters[map.steps[map.peakStep].cluster].name,
                   tensors);
}

}  // namespace

MemoryMap mapOf(const Draft& draft, std::span<const Cluster> clusters) {
  MemoryMap map{.budget = draft.recipe.memory.budget, .countsTotal = draft.recipe.memory.countsTotal};
  addBlocks(draft, clusters, map);
  if (const auto peak = std::ranges::max_element(map.steps, {}, &MemoryMap::Step::liveBytes); peak != map.steps.end()) {
    map.peakStep = static_cast<int>(peak - map.steps.begin());
    map.lowerBound = peak->liveBytes;
  }
  addSides(draft.schedule, map);
  map.savings = savingsOf(draft, map);
  if (map.budget > 0 && map.counted() > map.budget) {
    map.shortfall = shortfallOf(map, clusters);
    if (!draft.recipe.memory.marks.empty()) map.shortfall += ". Marks are followed even where they raise it";
  }
  return map;
}

std::string describeShortfall(std::int64_t budget, std::int64_t least) {
  const std::string wanted = formatBytes(dfp::real(budget));
  const std::string needed = formatBytes(dfp::real(least));
  return formatted("a budget of {} cannot be met: the least that fits is {} (a budget of {})",
                   wanted == needed ? formatInteger(budget) + " bytes" : wanted, needed,
                   spelledBytes(leastBudgetFor(least)));
}

void requireWithinBudget(const Plan& plan) {
  if (plan.memory && !plan.memory->shortfall.empty()) throw Error(Error::Kind::CheckFailed, plan.memory->shortfall);
}

}  // namespace fusescope::memory
