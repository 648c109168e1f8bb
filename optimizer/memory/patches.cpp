// A shortest path through the kernels, whose edges are single kernels and runs of patches that fit the limit.
#include "optimizer/memory/patches.h"

#include <algorithm>
#include <array>
#include <numeric>
#include <ranges>

#include "optimizer/dfp/bands.h"
#include "optimizer/dfp/blocking.h"
#include "optimizer/dfp/times.h"
#include "optimizer/memory/needs.h"
#include "optimizer/memory/patch_planner.h"

namespace fusescope::memory {
namespace {

constexpr int longestRun = 20;
/// From the quickest to the leanest.
constexpr auto grains = std::to_array<Grain>(
    {{2}, {4}, {8}, {16}, {32}, {64}, {256}, {8, true}, {16, true}, {32, true}, {64, true}, {256, true}});

/// The same kernel with less scratch, if there is one.
std::optional<Kernel> leaner(const Draft& draft, Kernel launch) {
  const std::int64_t before = scratchStrideOf(launch);
  if (before == 0) return std::nullopt;
  if (const auto* work = std::get_if<Contraction>(&launch.work)) {
    const std::int64_t tiles = kernel::ceilDiv(work->blockRows / work->tileRows, 2);
    dfp::setBlocks(launch, tiles * work->tileRows, work->blockPanels);
  } else {
    const LoopNest::Member& result = std::get<LoopNest>(launch.work).members.back();
    launch = dfp::inBands(draft, launch, byteSize(result.body->type, elementCount(result.tile)) / 2, true);
  }
  return scratchStrideOf(launch) < before ? std::optional(std::move(launch)) : std::nullopt;
}

class PatchChooser {
 public:
  PatchChooser(Draft& draft, const Occupancy& occupancy, const PatchGoal& goal)
      : m_draft(draft),
        m_kernels(draft.schedule.kernels),
        m_occupancy(occupancy),
        m_goal(goal),
        m_planner(draft, occupancy) {}

  std::optional<Patched> run() {
    std::int64_t limit = m_goal.limit;
    std::vector<Edge> path = shortestPath(limit);
    if (path.empty() && m_goal.settles) path = shortestPath(limit = leastLimit());
    if (path.empty()) return std::nullopt;
    Patched done{.limit = limit};
    for (const Edge& edge : path) done.time += edge.time;
    adopt(path);
    return done;
  }

 private:
  struct Edge {
    KernelSpan span;
    double time = 0;
    std::optional<Kernel> lean;  ///< for a single kernel
    Grain grain;                 ///< for several
  };
  struct Cost {
    std::int64_t bytes = INT64_MAX;
    double time = 0;
  };

  /// Comes down from the peak, so that only kernels near the top are ever cut.
  std::int64_t leastLimit() {
    constexpr int halvings = 6;
    std::int64_t met = m_occupancy.flow().peak();
    std::int64_t missed = met / 4 * 3;
    for (; missed > 0 && !shortestPath(missed).empty(); missed = missed / 4 * 3) met = missed;
    for (int round = 0; round < halvings; ++round) {
      const std::int64_t middle = std::midpoint(missed, met);
      (shortestPath(middle).empty() ? missed : met) = middle;
    }
    return met;
  }

  [[nodiscard]] bool isOver(int number, std::int64_t limit) const {
    return m_occupancy.liveAt(number) + m_occupancy.flow().tasks[number].scratchBytes > limit;
  }

  [[nodiscard]] std::optional<Edge> alone(int number, std::int64_t limit) const {
    constexpr double halvingCost = 1.03;
    Edge edge{.span = {number, number}, .time = m_occupancy.flow().tasks[number].time};
    if (!isOver(number, limit)) return edge;
    const std::int64_t room = limit - m_occupancy.liveAt(number);
    if (room <= 0) return std::nullopt;
    double penalty = halvingCost;
    for (edge.lean = leaner(m_draft, m_kernels[number]); edge.lean; edge.lean = leaner(m_draft, *edge.lean)) {
      edge.time = (dfp::timeAlone(m_draft, *edge.lean) * penalty) + dfp::resultTraffic(m_draft, *edge.lean);
      if (scratchBytesOf(*edge.lean, m_draft.target) <= room) return edge;
      penalty *= halvingCost;
    }
    return std::nullopt;
  }

  /// Whether a kernel may be in one run with that before it.
  [[nodiscard]] bool continues(int number) const {
    const Kernel& before = m_kernels[number - 1];
    const Kernel& launch = m_kernels[number];
    if (!dfp::hasListableTasks(before) || !dfp::hasListableTasks(launch) || before.onGpu != launch.onGpu) return false;
    if (launch.onGpu != m_usesGpu) return false;
    return !m_draft.barrier(dfp::depthFirst, m_draft.stage(before.writes[0]).node, launch.node);
  }

  Cost costOf(KernelSpan span, Grain grain) {
    const auto [known, isNew] = m_costs.try_emplace({span.first, span.last, grain});
    if (const auto plan = isNew ? m_planner.plan(span, grain) : std::nullopt) known->second = {plan->bytes, plan->time};
    return known->second;
  }

  std::optional<Edge> together(KernelSpan span, std::int64_t limit) {
    const std::int64_t room = limit - m_occupancy.bytesBeside(span).value_or(limit);
    if (room <= 0 || m_occupancy.windowsIn(span).empty()) return std::nullopt;
    for (const bool isStrict : {false, true}) {
      if (isStrict && (!m_goal.isStrict || m_usesGpu)) break;
      if (costOf(span, {grains.back().patches, isStrict}).bytes > room) continue;
      for (const Grain grain : grains) {
        if (grain.isStrict != isStrict) continue;
        if (const Cost cost = costOf(span, grain); cost.bytes <= room) return Edge{span, cost.time, {}, grain};
      }
    }
    return std::nullopt;
  }

  /// Empty if there is none.
  std::vector<Edge> shortestPath(std::int64_t limit) {
    const int count = static_cast<int>(m_kernels.size());
    std::vector<std::optional<Edge>> arrivals(count + 1);
    std::vector<double> times(count + 1);
    const auto offer = [&](std::optional<Edge> edge) {
      if (!edge) return;
      const int end = edge->span.last + 1;
      if (const double time = times[edge->span.first] + edge->time; !arrivals[end] || time < times[end]) {
        times[end] = time;
        arrivals[end] = std::move(edge);
      }
    };
    for (int first = 0; first < count; ++first) {
      if (first > 0 && !arrivals[first]) continue;
      offer(alone(first, limit));
      bool isNeeded = isOver(first, limit);
      for (int last = first + 1; m_goal.patches && last < std::min(count, first + longestRun) && continues(last);
           ++last) {
        isNeeded = isNeeded || isOver(last, limit);
        if (isNeeded) offer(together({first, last}, limit));
      }
    }
    std::vector<Edge> path;
    for (const std::optional<Edge>* edge = &arrivals.back(); *edge; edge = &arrivals[path.back().span.first])
      path.push_back(**edge);
    std::ranges::reverse(path);
    return path;
  }

  void adopt(const std::vector<Edge>& path) {
    Schedule& schedule = m_draft.schedule;
    for (const Edge& edge : path) {
      if (edge.lean) m_kernels[edge.span.first] = *edge.lean;
      std::optional<PatchPlan> plan =
          edge.span.last > edge.span.first ? m_planner.plan(edge.span, edge.grain) : std::nullopt;
      if (!plan) continue;
      for (const auto& [id, bytes] : std::views::zip(plan->run.windows, plan->windowBytes)) {
        schedule.buffers[id].role = Buffer::Role::Patch;
        schedule.buffers[id].bytes = bytes;
      }
      for (int number = edge.span.first; number <= edge.span.last; ++number) {
        m_kernels[number] = m_planner.kernelFor(number, edge.grain);
        m_kernels[number].isPatched = true;
        const StageId result = m_kernels[number].writes[0];
        if (schedule.buffers[schedule.bufferOf(result)].role == Buffer::Role::Patch)
          m_draft.notes[result].boundary = {};
      }
      schedule.patchRuns.push_back(std::move(plan->run));
    }
    dfp::joinClusters(schedule);
  }

  Draft& m_draft;
  std::vector<Kernel>& m_kernels;
  const Occupancy& m_occupancy;
  PatchGoal m_goal;
  PatchPlanner m_planner;
  bool m_usesGpu = usesGpu(m_draft.schedule);
  std::map<std::tuple<int, int, Grain>, Cost> m_costs;
};

}  // namespace

std::optional<Patched> formPatches(Draft& draft, const Occupancy& occupancy, const PatchGoal& goal) {
  if (draft.schedule.kernels.empty()) return Patched{.limit = goal.limit};
  return PatchChooser(draft, occupancy, goal).run();
}

}  // namespace fusescope::memory
