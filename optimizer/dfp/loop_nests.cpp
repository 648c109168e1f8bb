// Works backwards from each stored stage. A stage joins the nest that holds all of its readers: written out inside
// its reader where that computes no element twice, and otherwise as a member with a tile of its own.
#include <algorithm>
#include <ranges>

#include "model/kernel/traversal.h"
#include "optimizer/dfp/expressions.h"
#include "optimizer/dfp/knobs.h"
#include "optimizer/dfp/passes.h"
#include "optimizer/dfp/tiling.h"
#include "optimizer/gpu/placement.h"
#include "optimizer/memory/passes.h"

namespace fusescope::dfp {
namespace {

using kernel::Expr;
using kernel::Op;

/// Limits on one kernel, which bound the time that LLVM takes over it.
constexpr std::size_t mostMembers = 12;
constexpr std::size_t largestBody = 160;
/// A result of more elements may be cut into tiles.
constexpr std::int64_t largestLoneTile = 16384;

LoopNest::Member memberFor(const Draft& draft, StageId id) {
  return {.stage = id, .body = draft.stage(id).body, .order = draft.notes[id].order};
}

std::size_t sizeOf(const Expr& body) {
  std::size_t size = 0;
  forEachNode(body, [&](const Expr&) { ++size; });
  return size;
}

bool loads(const Expr& body, StageId id) {
  return std::ranges::any_of(loadsOf(body), [&](const Expr& load) { return load->stage == id; });
}

/// How often a member computes what it loads from a stage.
std::int64_t timesRead(const Draft& draft, const LoopNest::Member& reader, StageId id) {
  std::int64_t times = elementCount(draft.stage(reader.stage).extents);
  forEachNode(reader.body, [&](const Expr& node) {
    if (node->op == Op::Reduce && loads(node, id)) times *= termCount(node->variables);
  });
  return times;
}

/// Writes the stage out inside its reader, if it has only one, which reads each element at most once.
bool inlineStage(const Draft& draft, LoopNest& nest, StageId id) {
  const auto readsIt = [&](const LoopNest::Member& member) { return loads(member.body, id); };
  if (std::ranges::count_if(nest.members, readsIt) != 1) return false;
  LoopNest::Member& reader = *std::ranges::find_if(nest.members, readsIt);
  const kernel::Stage& stage = draft.stage(id);
  if (timesRead(draft, reader, id) > elementCount(stage.extents)) return false;
  // One reduction to a loop, so that its vectors can run the way that suits it.
  if (contains(stage.body, Op::Reduce) && contains(reader.body, Op::Reduce)) return false;
  if (sizeOf(stage.body) + sizeOf(reader.body) > largestBody) return false;

  std::vector<Expr> reads = loadsOf(reader.body);
  std::erase_if(reads, [&](const Expr& load) { return load->stage != id; });
  if (std::ranges::any_of(reads, [&](const Expr& load) { return load->indices != reads[0]->indices; })) return false;
  const Expr value = at(stage.body, reads[0]->indices);
  reader.body = replaceLoads(reader.body, [&](const Expr& load) { return load->stage == id ? value : load; });
  return true;
}

/// Adds the stage to a nest, or says why not.
std::optional<Obstacle> joinNest(const Draft& draft, LoopNest& nest, StageId id) {
  const kernel::Stage& stage = draft.stage(id);
  if (elementCount(stage.extents) == 1 && contains(stage.body, Op::Reduce) && !draft.isJoinAsked(id) &&
      elementCount(draft.stage(nest.members.back().stage).extents) > largestLoneTile) {
    return Obstacle{formatted("each tile after it would compute all of {} again", draft.label(id))};
  }
  LoopNest grown = nest;
  if (!inlineStage(draft, grown, id)) grown.members.insert(grown.members.begin(), memberFor(draft, id));
  if (grown.members.size() > 1 && draft.recipe.memory.tileCache == "none") return Obstacle{"tiles are switched off"};
  if (grown.members.size() > mostMembers) return Obstacle{"the loop nest after it is as long as one may be"};
  // On a CPU these only cost time, so the user may overrule them. A GPU's shared memory is a hard limit.
  const bool mayBeAsked = !gpu::isOnGpu(draft, draft.stage(id).node);
  const auto costly = [&](std::string reason) {
    return draft.obstacleAfter(id, std::move(reason), mayBeAsked ? Obstacle::Remedy::Join : Obstacle::Remedy::None);
  };
  if ((grown.members.size() > 1 || contains(draft.stage(id).body, Op::Reduce)) &&
      !(mayBeAsked && draft.isJoinAsked(id))) {
    const Tiling tiling = chooseTiling(draft, grown);
    if (tiling.scratchBytes > gpu::targetFor(draft, id).l2Bytes / 2) {
      return costly(formatted("each tile after it needs more of {} than fits in the cache", draft.label(id)));
    }
    if (!tiling.sharesWell && chooseTiling(draft, {.members = {memberFor(draft, id)}}).tiles > tiling.tiles) {
      return costly("the work after it cannot be cut into enough tiles for the threads");
    }
  }
  nest = std::move(grown);
  return {};
}

/// Adds the stage to the nest of its readers, or says why not.
std::optional<Obstacle> joinReaders(Draft& draft, StageId id) {
  const std::vector<StageId>& readers = draft.notes[id].readers;
  if (draft.notes[id].isOutput) return draft.obstacleOfOutput(id);
  for (const StageId reader : readers) {
    if (auto barrier = draft.barrier(loopNests, draft.stage(id).node, draft.stage(reader).node)) return barrier;
  }
  for (const StageId reader : readers) {
    const int owner = draft.notes[reader].kernel;
    if (owner != none && std::holds_alternative<LoopNest>(draft.schedule.kernels[owner].work)) continue;
    const NodeId node = owner == none ? draft.stage(reader).node : draft.schedule.kernels[owner].node;
    return Obstacle{formatted("{} needs {} in memory", draft.graph.nodes[node].label(), draft.label(id))};
  }
  const int owner = draft.notes[readers[0]].kernel;
  if (std::ranges::any_of(readers, [&](StageId reader) { return draft.notes[reader].kernel != owner; })) {
    return Obstacle{formatted("more than one cluster reads {}", draft.label(id))};
  }
  Kernel& launch = draft.schedule.kernels[owner];
  if (auto refusal = joinNest(draft, std::get<LoopNest>(launch.work), id)) return refusal;
  draft.notes[id].kernel = owner;
  draft.recordJoin(loopNests, launch.writes[0], id);
  if (contains(draft.stage(id).body, Op::Reduce)) launch.node = draft.stage(id).node;
  return {};
}

int startNest(Draft& draft, StageId id) {
  return draft.add(
      Kernel{.work = LoopNest{.members = {memberFor(draft, id)}}, .writes = {id}, .node = draft.stage(id).node});
}

void finishNest(Draft& draft, int id) {
  Kernel& launch = draft.schedule.kernels[id];
  if (elementCount(draft.stage(launch.writes[0]).extents) == 0) {
    launch.tasks = 0;
    return;
  }
  const auto& nest = std::get<LoopNest>(launch.work);
  Extents tile = chooseTiling(draft, nest).tile;
  const Extents& whole = draft.stage(launch.writes[0]).extents;
  if (tile != whole && !gpu::isOnGpu(draft, launch.node))
    tile = chooseSizes(draft, Knob::Kind::Tile, "tile:" + shapeKey(draft, launch), tilesNear(draft, nest, tile),
                       launch.node, whole);
  applyTiling(draft, tile, launch);
}

}  // namespace

void formLoopNests(Draft& draft) {
  std::vector<int> nests;
  for (StageId id = draft.stageCount() - 1; id >= 0; --id) {
    const Draft::Notes& notes = draft.notes[id];
    if (!notes.isNeeded || !draft.runsItsBody(id) || notes.kernel != none) continue;
    if (!notes.readers.empty()) {
      const std::optional<Obstacle> refusal = joinReaders(draft, id);
      if (!refusal) continue;
      draft.recordRefusal(loopNests, id, *refusal);
    }
    nests.push_back(startNest(draft, id));
  }
  for (const int nest : nests) finishNest(draft, nest);
}

void addLoopNest(Draft& draft, StageId stage) { finishNest(draft, startNest(draft, stage)); }

void addStoredNest(Draft& draft, StageId stage) {
  addLoopNest(draft, stage);
  memory::placeAlone(draft, stage);
}

}  // namespace fusescope::dfp
