#include "optimizer/dfp/strips.h"

#include <algorithm>
#include <limits>
#include <ranges>

#include "optimizer/dfp/footprints.h"

namespace fusescope::dfp {

using kernel::Interval;

/// The tasks of a kernel that a strip has not run yet. Where each reader needs most of them, looking at the finished
/// ones again would take quadratic time.
class StripPlanner::Remaining {
 public:
  explicit Remaining(std::int64_t tasks) : m_next(std::from_range, std::views::iota(std::int64_t{0}, tasks + 1)) {}

  /// The number of tasks, if none is left.
  std::int64_t firstFrom(std::int64_t task) {
    while (m_next[task] != task) task = m_next[task] = m_next[m_next[task]];
    return task;
  }
  void finish(std::int64_t task) { m_next[task] = task + 1; }

 private:
  std::vector<std::int64_t> m_next;  ///< a task's own number, or once it is finished a later one
};

StripPlanner::StripPlanner(const Schedule& schedule, std::span<const Kernel> kernels)
    : m_schedule(schedule), m_kernels(kernels) {
  for (const auto& [writer, reader] : kernels | std::views::pairwise) {
    Link link{.written = bytesWritten(schedule, writer),
              .read = bytesRead(schedule, reader, schedule.bufferOf(writer.writes[0]))};
    std::int64_t highest = 0;
    for (const Interval span : link.written) link.highestSoFar.push_back(highest = std::max(highest, span.last));
    std::int64_t lowest = highest;
    link.lowestFromHere.resize(link.written.size());
    for (auto&& [span, least] : std::views::zip(link.written, link.lowestFromHere) | std::views::reverse)
      least = lowest = std::min(lowest, span.first);
    m_links.push_back(std::move(link));
  }
}

// Recurses only as deep as the pipeline is long.
void StripPlanner::addWithSources(int kernel, std::int64_t task, std::vector<Remaining>& remaining,
                                  Steps& steps) const {
  if (kernel > 0) {
    const Link& link = m_links[kernel - 1];
    const Interval read = link.read[task];
    const auto first = std::ranges::lower_bound(link.highestSoFar, read.first) - link.highestSoFar.begin();
    const auto end = std::ranges::upper_bound(link.lowestFromHere, read.last) - link.lowestFromHere.begin();
    Remaining& sources = remaining[kernel - 1];
    for (std::int64_t source = sources.firstFrom(first); source < end; source = sources.firstFrom(source + 1)) {
      const Interval written = link.written[source];
      if (std::max(written.first, read.first) <= std::min(written.last, read.last))
        addWithSources(kernel - 1, source, remaining, steps);
    }
  }
  remaining[kernel].finish(task);
  steps.push_back({.kernel = kernel, .task = task});
}

/// For each step, from the lowest byte that it or a later one touches to the highest that it or an earlier one does.
/// Only steps that write may slide the window, so one counts the reads that follow it as its own.
std::vector<Interval> StripPlanner::liveStretches(int link, const Steps& steps) const {
  std::vector<Interval> live(steps.size(), {std::numeric_limits<std::int64_t>::max(), -1});
  Interval* lastWrite = nullptr;
  for (auto&& [step, stretch] : std::views::zip(steps, live)) {
    if (step.kernel == link) lastWrite = &stretch;
    if (!lastWrite || (step.kernel != link && step.kernel != link + 1)) continue;
    const Interval span = step.kernel == link ? m_links[link].written[step.task] : m_links[link].read[step.task];
    if (span.size() <= 0) continue;
    *lastWrite = {std::min(lastWrite->first, span.first / memoryAlignment * memoryAlignment),
                  std::max(lastWrite->last, span.last)};
  }
  for (auto&& [before, after] : live | std::views::pairwise) after.last = std::max(after.last, before.last);
  for (auto&& [after, before] : live | std::views::reverse | std::views::pairwise)
    before.first = std::min(before.first, after.first);
  return live;
}

void StripPlanner::slide(int link, Pipeline::Window& window, Steps& steps) const {
  std::optional<Interval> held;
  for (auto&& [step, live] : std::views::zip(steps, liveStretches(link, steps))) {
    if (step.kernel != link) continue;
    if (!held) held = live;
    step.keptBytes = 0;
    if (live.last - held->first >= window.bytes) {
      step.keptBytes = std::max<std::int64_t>(held->last + 1 - live.first, 0);
      window.overlap = std::max(window.overlap, step.keptBytes);
      held->first = live.first;
    }
    held->last = live.last;
    step.start = held->first;
  }
}

Pipeline StripPlanner::plan(std::int64_t strips, std::int64_t spareBytes) const {
  Pipeline pipeline;
  const std::int64_t tasks = m_kernels.back().tasks;
  strips = std::min(strips, tasks);
  for (std::int64_t strip = 0; strip < strips; ++strip) {
    std::vector<Remaining> remaining;
    for (const Kernel& launch : m_kernels) remaining.emplace_back(launch.tasks);
    Steps& steps = pipeline.strips.emplace_back();
    for (std::int64_t task = tasks * strip / strips; task < tasks * (strip + 1) / strips; ++task)
      addWithSources(static_cast<int>(m_links.size()), task, remaining, steps);
  }

  for (const Kernel& launch : m_kernels)
    pipeline.scratchBytes = std::max(pipeline.scratchBytes, kernel::roundUp(launch.scratchBytes, memoryAlignment));
  for (int link = 0; link < std::ssize(m_links); ++link) {
    Pipeline::Window window{.buffer = m_schedule.bufferOf(m_kernels[link].writes[0]),
                            .scratchOffset = pipeline.scratchBytes};
    std::int64_t longest = 0;  // that a strip covers
    for (const Steps& steps : pipeline.strips) {
      const std::vector<Interval> live = liveStretches(link, steps);
      for (const Interval stretch : live) {
        if (stretch.first <= stretch.last) window.bytes = std::max(window.bytes, stretch.size());
      }
      if (live.back().last >= 0) longest = std::max(longest, live.back().last + 1 - live.front().first);
    }
    const auto slideAll = [&] {
      window.bytes = kernel::roundUp(window.bytes, memoryAlignment);
      window.overlap = 0;
      for (Steps& steps : pipeline.strips) slide(link, window, steps);
    };
    slideAll();
    // With this much room, a slide copies a quarter of what was computed since the one before.
    constexpr std::int64_t roomForOverlaps = 4;
    window.bytes = std::min(window.bytes + std::min(roomForOverlaps * window.overlap, spareBytes), longest);
    slideAll();
    pipeline.scratchBytes += window.bytes;
    pipeline.windows.push_back(window);
  }
  return pipeline;
}

}  // namespace fusescope::dfp
