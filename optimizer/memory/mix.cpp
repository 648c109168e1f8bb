#include "optimizer/memory/mix.h"

#include "optimizer/dfp/passes.h"
#include "optimizer/dfp/times.h"
#include "optimizer/memory/kernel_flow.h"
#include "optimizer/memory/marks.h"
#include "optimizer/memory/needs.h"
#include "optimizer/memory/passes.h"
#include "optimizer/memory/strategies.h"
#include "optimizer/memory/weights.h"

namespace fusescope::memory {

using dfp::real;

double swapByteCostOf(const Draft& draft) {
  constexpr double throughFile = 3;
  constexpr double overBus = 40;
  const double cost = usesGpu(draft.schedule) ? overBus : throughFile * draft.target.threads;
  return strategiesOf(draft.recipe).overlaps ? cost / 2 : cost;
}

std::int64_t portBytesOf(const Draft& draft) {
  const Schedule& schedule = draft.schedule;
  return bytesOfStages(schedule, schedule.program.inputs) +
         (usesGpu(draft.schedule) ? 0 : bytesOfStages(schedule, schedule.program.outputs));
}

Finisher::Finisher(const Draft& formed)
    : m_formed(formed), m_flow(flowOf(formed)), m_marks(evictMarked(formed, m_flow)) {}

bool Finisher::isNew(const Flow& flow, std::int64_t limit) {
  std::vector<std::int64_t> outline{limit};
  for (const Flow::Task& task : flow.tasks) outline.push_back(task.source);
  for (const Flow::Item& item : flow.items) {
    if (item.swapOf != none) outline.push_back(item.origin);
  }
  return m_seen.insert(std::move(outline)).second;
}

Candidate Finisher::finish(const Mix& mix) {
  Flow flow = m_flow;
  evictToFit(flow, mix.eviction);
  if (!isNew(flow, mix.patching.limit)) return {};
  auto draft = std::make_unique<Draft>(m_formed);
  draft->decisions.append_range(m_marks);
  Schedule& schedule = draft->schedule;
  const bool evicts = mix.eviction.recomputes || mix.eviction.swaps || !m_marks.empty();
  if (evicts) {
    follow(*draft, flow);
    flow = flowOf(*draft);  // its tasks now stand for the kernels in their new places
  }
  const Occupancy occupancy(*draft, std::move(flow));
  const std::optional<Patched> patched = formPatches(*draft, occupancy, mix.patching);
  if (!patched) return {};
  // With no limit, pipelines and overlapping swaps must still not take back what evicting has gained.
  const std::int64_t limit = evicts && patched->limit == unlimited ? occupancy.flow().peak() : patched->limit;
  dfp::formPipelines(*draft, [&](KernelSpan span) { return limit - occupancy.bytesBeside(span).value_or(limit + 1); });
  dfp::chooseSweeps(*draft);  // after the last change of tiles
  planArena(*draft, limit);
  const bool overlaps = strategiesOf(draft->recipe).overlaps;
  if (mix.streamsAllThatHelps) {
    streamAllThatHelps(schedule, overlaps);
  } else if (mix.arenaAndWeights != unlimited) {
    streamWeights(schedule, mix.arenaAndWeights - schedule.arenaBytes, overlaps);
  }

  const bool countsTotal = draft->recipe.memory.countsTotal;
  const WeightBytes weights = countsTotal || schedule.weightRoomBytes > 0 ? weightBytesIn(schedule) : WeightBytes();
  const double time =
      patched->time + (swapByteCostOf(*draft) * (real(schedule.swapBytes) + (real(weights.streamed) / 2)));
  const std::int64_t bytes = schedule.arenaBytes + (countsTotal ? weights.resident + portBytesOf(*draft) : 0);
  return {std::move(draft), time, bytes};
}

}  // namespace fusescope::memory
