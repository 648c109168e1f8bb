#include "optimizer/memory/kernel_flow.h"

#include <algorithm>
#include <map>
#include <ranges>

#include "model/kernel/traversal.h"
#include "optimizer/dfp/bands.h"
#include "optimizer/dfp/times.h"
#include "optimizer/memory/needs.h"
#include "optimizer/memory/ordering.h"
#include "optimizer/memory/strategies.h"

namespace fusescope::memory {
namespace {

using Renaming = std::function<StageId(StageId)>;

kernel::Expr renamed(const kernel::Expr& expr, const Renaming& rename) {
  return replaceLoads(expr, [&](const kernel::Expr& load) {
    const StageId stage = rename(load->stage);
    return stage == load->stage ? load : kernel::load(stage, load->type, load->indices);
  });
}

void renameStages(LoopNest& nest, const Renaming& rename) {
  for (LoopNest::Member& member : nest.members) {
    member.stage = rename(member.stage);
    member.body = renamed(member.body, rename);
  }
}

void renameStages(Contraction& work, const Renaming& rename) {
  work.product = rename(work.product);
  for (kernel::Expr* expr : {&work.left, &work.right, &work.epilogue}) *expr = renamed(*expr, rename);
  if (work.winograd) work.winograd->patch = renamed(work.winograd->patch, rename);
}

void renameStages(kernel::HeavyOp& call, const Renaming& rename) {
  for (std::vector<StageId>* stages : {&call.inputs, &call.outputs})
    std::ranges::transform(*stages, stages->begin(), rename);
}

/// A copy of a buffer holds copies of its stages, which lie just as they do.
class Follower {
 public:
  Follower(Draft& draft, const Flow& flow)
      : m_draft(draft), m_schedule(draft.schedule), m_flow(flow), m_firstCopy(draft.stageCount()) {}

  void run() {
    for (const Flow::Item& item : m_flow.items | std::views::drop(m_schedule.buffers.size())) {
      Buffer copy = m_schedule.buffers[item.origin];
      copy.role = item.swapOf == none ? Buffer::Role::Result : Buffer::Role::SwappedIn;
      m_schedule.buffers.push_back(copy);
    }
    for (auto&& [buffer, item] : std::views::zip(m_schedule.buffers, m_flow.items)) buffer.swapOf = item.swapOf;

    const std::vector<Kernel> planned = std::exchange(m_schedule.kernels, {});
    std::vector<int> places(planned.size(), none);
    int cluster = none;
    std::optional<std::pair<int, bool>> group;
    for (const Flow::Task& task : m_flow.tasks) {
      const bool repeats = places[task.source] != none;
      if (!repeats) places[task.source] = static_cast<int>(m_schedule.kernels.size());
      Kernel& launch = add(planned[task.source], task, repeats);
      const std::pair own(launch.cluster, repeats);
      if (std::exchange(group, own) != own) ++cluster;
      launch.cluster = cluster;
    }
    for (Draft::Notes& notes : m_draft.notes) {
      if (notes.kernel != none) notes.kernel = places[notes.kernel];
    }
    for (const auto [stage, kernel] : m_writers) m_draft.notes[stage].kernel = kernel;
  }

 private:
  Kernel& add(Kernel launch, const Flow::Task& task, bool repeats) {
    std::map<int, int> copies;
    for (const int item : task.items()) {
      if (m_flow.items[item].origin != item) copies[m_flow.items[item].origin] = item;
    }
    const Renaming rename = [&](StageId stage) {
      const auto copy = copies.find(m_schedule.bufferOf(stage));
      return copy == copies.end() ? stage : stageIn(copy->second, stage);
    };
    if (repeats) launch.repeats = launch.writes[0];
    if (!copies.empty()) std::visit([&](auto& work) { renameStages(work, rename); }, launch.work);
    for (StageId& stage : launch.writes) {
      stage = rename(stage);
      if (stage >= m_firstCopy) m_writers[stage] = static_cast<int>(m_schedule.kernels.size());
      if (repeats) m_schedule.buffers[m_schedule.bufferOf(stage)].role = Buffer::Role::Recomputed;
    }
    return m_schedule.kernels.emplace_back(std::move(launch));
  }

  // Recurses only into Concats within Concats.
  StageId stageIn(int buffer, StageId original) {
    if (const auto known = m_stages.find({buffer, original}); known != m_stages.end()) return known->second;
    kernel::Stage stage = m_draft.stage(original);
    if (stage.concatenation) {
      for (StageId& part : stage.concatenation->parts) part = stageIn(buffer, part);
    }
    Placement place = m_schedule.placements[original];
    place.buffer = buffer;
    m_schedule.placements.push_back(std::move(place));
    m_draft.notes.push_back(m_draft.notes[original]);
    return m_stages[{buffer, original}] = m_schedule.program.add(std::move(stage));
  }

  Draft& m_draft;
  Schedule& m_schedule;
  const Flow& m_flow;
  StageId m_firstCopy;
  std::map<std::pair<int, StageId>, StageId> m_stages;  ///< by the buffer's copy and the original stage
  std::map<StageId, int> m_writers;                     ///< of those
};

}  // namespace

Flow flowOf(const Draft& draft) {
  const Schedule& schedule = draft.schedule;
  Flow flow;
  for (const auto& [id, buffer] : std::views::enumerate(schedule.buffers)) {
    flow.items.push_back(
        {.bytes = buffer.home == Buffer::Home::Arena ? kernel::roundUp(buffer.bytes, memoryAlignment) : 0,
         .origin = static_cast<int>(id),
         .swapOf = buffer.swapOf});
  }
  for (const StageId output : schedule.program.outputs) flow.items[schedule.bufferOf(output)].isOutput = true;
  for (const auto& [id, launch] : std::views::enumerate(schedule.kernels)) {
    Flow::Task task{.source = static_cast<int>(id),
                    .scratchBytes = scratchBytesOf(launch, draft.target),
                    .time = dfp::timeAlone(draft, launch) + dfp::resultTraffic(draft, launch),
                    .canRepeat = dfp::hasTasks(launch)};
    for (const StageId stage : launch.reads()) task.reads.push_back(schedule.bufferOf(stage));
    for (const StageId stage : launch.writes) task.writes.push_back(schedule.bufferOf(stage));
    flow.tasks.push_back(std::move(task));
  }
  return flow;
}

void follow(Draft& draft, const Flow& flow) { Follower(draft, flow).run(); }

void reorderClusters(Draft& draft) {
  if (!strategiesOf(draft.recipe).reorders) return;
  Flow flow = flowOf(draft);
  Flow clusters{.items = flow.items};
  std::vector<std::vector<Flow::Task>> members;
  for (const auto& [task, launch] : std::views::zip(flow.tasks, draft.schedule.kernels)) {
    if (launch.cluster == std::ssize(members)) {
      members.emplace_back();
      clusters.tasks.push_back({.source = launch.cluster});
    }
    members.back().push_back(task);
    clusters.tasks.back().reads.append_range(task.reads);
    clusters.tasks.back().writes.append_range(task.writes);
    clusters.tasks.back().scratchBytes = std::max(clusters.tasks.back().scratchBytes, task.scratchBytes);
  }
  const std::int64_t before = flow.peak();
  flow.tasks.clear();
  for (const Flow::Task& cluster : withLowestPeak(clusters).tasks) flow.tasks.append_range(members[cluster.source]);
  draft.bytesSavedByOrder = std::max<std::int64_t>(before - flow.peak(), 0);
  if (draft.bytesSavedByOrder > 0) follow(draft, flow);
}

}  // namespace fusescope::memory
