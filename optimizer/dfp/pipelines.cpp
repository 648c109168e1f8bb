// Grows a pipeline along the kernels for as long as each next one is estimated to save time. What is saved is the way
// of a tensor out of L2 and back. Against that stand the halos that two strips both compute, strips of uneven length,
// and weights that push each other out of the cache.
#include <algorithm>
#include <ranges>

#include "model/units.h"
#include "optimizer/dfp/bands.h"
#include "optimizer/dfp/knobs.h"
#include "optimizer/dfp/passes.h"
#include "optimizer/dfp/strips.h"
#include "optimizer/dfp/times.h"
#include "optimizer/memory/needs.h"

namespace fusescope::dfp {
namespace {

using kernel::ceilDiv;

constexpr std::size_t longestPipeline = 8;
/// A thread that is held up cannot be helped with its strip.
constexpr double lastStripCost = 0.02;

/// Kernels with their tasks cut for a pipeline, and what it would save.
struct Candidate {
  std::vector<Kernel> kernels;
  Pipeline pipeline;
  double gain = 0;
};

class PipelineFormer {
 public:
  PipelineFormer(Draft& draft, const ScratchRoom& room)
      : m_draft(draft),
        m_schedule(draft.schedule),
        m_target(draft.target),
        m_room(room),
        m_users(m_schedule.buffers.size()),
        m_staysWhole(memory::buffersThatStayWhole(m_schedule)) {
    for (const auto& [number, launch] : std::views::enumerate(m_schedule.kernels)) {
      std::vector<StageId> stages = launch.reads();
      stages.append_range(launch.writes);
      for (const StageId stage : stages) m_users[bufferOf(stage)].insert(static_cast<int>(number));
    }
  }

  void run() {
    for (int first = 0; first < std::ssize(m_schedule.kernels);) {
      Candidate grown;
      int last = first;
      while (std::cmp_less(last - first + 1, longestPipeline) && grow(first, last, grown)) ++last;
      if (last > first) adopt(first, last);
      first = last + 1;
    }
    joinClusters(m_schedule);
  }

 private:
  [[nodiscard]] int bufferOf(StageId stage) const { return m_schedule.bufferOf(stage); }

  /// Whether the next kernel alone needs this one's result.
  [[nodiscard]] bool feedsOnlyTheNext(int number) const {
    if (number + 1 == std::ssize(m_schedule.kernels)) return false;
    if (m_schedule.patchRunOf(number) || m_schedule.patchRunOf(number + 1)) return false;
    const Kernel& writer = m_schedule.kernels[number];
    const Kernel& reader = m_schedule.kernels[number + 1];
    const int buffer = bufferOf(writer.writes[0]);
    return hasListableTasks(writer) && hasListableTasks(reader) && bufferOf(reader.writes[0]) != buffer &&
           !m_staysWhole[buffer] && m_users[buffer] == std::set{number, number + 1};
  }

  /// Takes the kernel after `last` into the candidate, if it should be.
  bool grow(int first, int last, Candidate& candidate) {
    if (!feedsOnlyTheNext(last) || !m_draft.recipe.allows(depthFirst.name)) return false;
    const Kernel& writer = m_schedule.kernels[last];
    const Kernel& reader = m_schedule.kernels[last + 1];
    const StageId between = writer.writes[0];
    const NodeId from = m_draft.stage(between).node;
    const bool isAsked = from != reader.node && m_draft.isJoinAsked(between);
    if (!isAsked && resultBytes(m_draft, writer) < m_target.l2Bytes / 8) return false;
    if (const auto barrier = m_draft.barrier(depthFirst, from, reader.node)) return refuse(between, *barrier);

    Candidate longer = bestCandidate(first, last + 1, usualBand(m_draft));
    if (!fits(first, last + 1, longer.pipeline))
      return refuse(between, {"there is no memory for each thread's lines of " + m_draft.label(between)});
    // What only a node's own kernels see, such as an attention's scores, may be far larger than any of the model's
    // tensors.
    const bool savesMemory = writer.node == reader.node && resultBytes(m_draft, writer) > m_target.l2Bytes &&
                             longer.pipeline.windows.back().bytes * m_target.threads < resultBytes(m_draft, writer);
    bool joins = savesMemory || longer.gain > candidate.gain;
    const std::vector<std::string> values{joins ? "join" : "cut", joins ? "cut" : "join"};
    const std::string key = formatted("boundary:{}+{}", shapeKey(m_draft, writer), shapeKey(m_draft, reader));
    joins = isAsked || values[m_draft.choose(Knob::Kind::Boundary, key, values, writer.node)] == "join";
    if (!joins) {
      const std::string reason = formatted("tiles of {} ({}) would cost more time than they save",
                                           m_draft.label(between), formatBytes(real(resultBytes(m_draft, writer))));
      return refuse(between, m_draft.obstacleAfter(between, reason, Obstacle::Remedy::Join));
    }
    candidate = std::move(longer);
    return true;
  }

  [[nodiscard]] bool fits(int first, int last, const Pipeline& pipeline) const {
    return pipeline.scratchBytes * m_target.threads <= m_room({first, last});
  }

  bool refuse(StageId between, const Obstacle& obstacle) {
    // An earlier rule's reason stands if the user caused it.
    Obstacle& known = m_draft.notes[between].boundary;
    if (known.remedy == Obstacle::Remedy::None) known = {};
    m_draft.recordRefusal(depthFirst, between, obstacle);
    return false;
  }

  /// The time of the kernels one after another, over all threads.
  [[nodiscard]] double timeApart(std::span<const Kernel> kernels) const {
    double time = 0;
    for (const Kernel& launch : kernels) {
      time += timeAlone(m_draft, launch);
      if (&launch != &kernels.back()) time += resultTraffic(m_draft, launch);
    }
    return time;
  }

  [[nodiscard]] double timeTogether(std::span<const Kernel> kernels, const Pipeline& pipeline) const {
    std::int64_t inUse = pipeline.scratchBytes;
    for (const Kernel& launch : kernels) inUse += bytesInUse(launch);
    std::vector<double> ofTask;
    for (const Kernel& launch : kernels) {
      double time = workOf(m_draft, launch) + weightTraffic(m_target, launch, inUse);
      if (&launch != &kernels.back())
        time += real(resultBytes(m_draft, launch)) * spilledByteCost * shareThatSpills(m_target, inUse / 2);
      ofTask.push_back(time / real(launch.tasks));
    }
    std::vector<double> ofThread(m_target.threads);
    for (const auto& strip : pipeline.strips) {
      double& time = *std::ranges::min_element(ofThread);
      for (const Pipeline::Step& step : strip) time += ofTask[step.kernel] + (real(step.keptBytes) * copiedByteCost);
    }
    const double stripsEach = real(ceilDiv(std::ssize(pipeline.strips), m_target.threads));
    return std::ranges::max(ofThread) * m_target.threads *
           (m_target.threads == 1 ? 1 : 1 + (lastStripCost / stripsEach));
  }

  [[nodiscard]] Candidate bestCandidate(int first, int last, std::int64_t band) const {
    const auto apart = std::span(m_schedule.kernels).subspan(first, last - first + 1);
    Candidate best;
    for (const Kernel& launch : apart) best.kernels.push_back(inBands(m_draft, launch, band));
    const StripPlanner planner(m_schedule, best.kernels);
    const double before = timeApart(apart);
    for (const int stripsEach : {1, 4}) {
      Pipeline pipeline = planner.plan(std::int64_t{stripsEach} * m_target.threads, m_target.l2Bytes / 8);
      const double gain = before - timeTogether(best.kernels, pipeline);
      if (stripsEach > 1 && gain <= best.gain) continue;
      best.pipeline = std::move(pipeline);
      best.gain = gain;
    }
    return best;
  }

  void adopt(int first, int last) {
    const Kernel& head = m_schedule.kernels[first];
    const std::string key =
        formatted("band:{}+{}-{}", shapeKey(m_draft, head), shapeKey(m_draft, m_schedule.kernels[last]), last - first);
    const std::int64_t usual = usualBand(m_draft);
    const Extents band = chooseSizes(m_draft, Knob::Kind::Tile, key, {{usual}, {usual * 3}, {usual / 3}}, head.node);
    Candidate chosen = bestCandidate(first, last, band[0]);
    if (!fits(first, last, chosen.pipeline)) chosen = bestCandidate(first, last, usual);
    std::ranges::move(chosen.kernels, m_schedule.kernels.begin() + first);
    for (int number = first; number < last; ++number) {
      const StageId between = m_schedule.kernels[number].writes[0];
      m_schedule.buffers[bufferOf(between)].home = Buffer::Home::Window;
      m_draft.notes[between].boundary = {};
      m_draft.recordJoin(depthFirst, m_schedule.kernels[number + 1].writes[0], between);
    }
    chosen.pipeline.firstKernel = first;
    m_schedule.pipelines.push_back(std::move(chosen.pipeline));
  }

  Draft& m_draft;
  Schedule& m_schedule;
  const Target& m_target;
  const ScratchRoom& m_room;
  std::vector<std::set<int>> m_users;  ///< of each buffer: the kernels that touch it
  std::vector<bool> m_staysWhole;
};

}  // namespace

void formPipelines(Draft& draft, const ScratchRoom& room) {
  if (draft.recipe.memory.tileCache != "none" && !memory::usesGpu(draft.schedule)) PipelineFormer(draft, room).run();
}

}  // namespace fusescope::dfp
