#include "optimizer/memory/patch_planner.h"

#include <algorithm>
#include <ranges>

#include "optimizer/dfp/bands.h"
#include "optimizer/dfp/footprints.h"
#include "optimizer/dfp/tiling.h"
#include "optimizer/dfp/times.h"
#include "optimizer/memory/needs.h"

namespace fusescope::memory {
namespace {

using dfp::real;
using kernel::ceilDiv;
using kernel::Interval;

/// That every device takes along one side of a dispatch.
constexpr std::int64_t mostWorkgroups = 65535;

/// What running a kernel's share of one patch takes, beyond its tasks.
struct Pace {
  std::int64_t workers = 1;  ///< tasks that run side by side
  double stepCost = 0;
};

Pace paceOf(const Kernel& launch, const Target& target) {
  constexpr Pace gpu{.workers = 64, .stepCost = 1e6};
  constexpr double barrierCost = 3000;
  return launch.onGpu ? gpu : Pace{target.threads, barrierCost * target.threads};
}

/// A GPU's contractions and tiled nests have small tasks already. One that goes element by element gets tiles.
Kernel inWorkgroups(const Draft& draft, Kernel launch) {
  const auto* nest = std::get_if<LoopNest>(&launch.work);
  if (!nest) dfp::countAlongResult(draft.schedule, launch);
  if (!nest || nest->members.size() > 1) return launch;
  constexpr std::int64_t usualElements = 1024;
  constexpr std::int64_t mostTiles = 16384;
  Extents tile = draft.stage(launch.writes[0]).extents;
  std::int64_t room = std::max(usualElements, elementCount(tile) / mostTiles);
  for (const int axis : nest->members[0].order | std::views::reverse) {
    tile[axis] = std::min(tile[axis], room);
    room = std::max<std::int64_t>(room / tile[axis], 1);
  }
  dfp::applyTiling(draft, tile, launch);
  return launch;
}

Kernel cutForPatches(const Draft& draft, const Kernel& launch, bool isStrict) {
  if (launch.onGpu) return inWorkgroups(draft, launch);
  constexpr std::int64_t leastBand = 2048;
  constexpr std::int64_t mostTasks = 1024;
  const std::int64_t band = isStrict ? leastBand : dfp::usualBand(draft) / 2;
  return dfp::inBands(draft, launch, std::max(band, dfp::resultBytes(draft, launch) / mostTasks), isStrict);
}

}  // namespace

PatchPlanner::Footprint::Footprint(const std::vector<Interval>& stretches)
    : highestBefore{-1}, lowestFrom(stretches.size() + 1, INT64_MAX) {
  for (const Interval stretch : stretches) highestBefore.push_back(std::max(highestBefore.back(), stretch.last));
  for (std::size_t task = stretches.size(); task-- > 0;)
    lowestFrom[task] = std::min(lowestFrom[task + 1], stretches[task].first);
}

const PatchPlanner::Banded& PatchPlanner::bandedOf(int number, Grain grain) {
  const std::pair key(number, grain.isStrict);
  if (const auto known = m_banded.find(key); known != m_banded.end()) return known->second;
  const Schedule& schedule = m_draft.schedule;
  const Kernel launch = cutForPatches(m_draft, schedule.kernels[number], grain.isStrict);
  Banded banded{.launch = launch,
                .result = schedule.bufferOf(launch.writes[0]),
                .written = Footprint(dfp::bytesWritten(schedule, launch)),
                .taskTime = dfp::timeAlone(m_draft, launch) / real(launch.tasks)};
  for (const int buffer : m_occupancy.flow().tasks[number].reads) {
    if (schedule.buffers[buffer].home == Buffer::Home::Arena && !banded.read.contains(buffer))
      banded.read.emplace(buffer, dfp::bytesRead(schedule, launch, buffer));
  }
  return m_banded.emplace(key, std::move(banded)).first->second;
}

/// The next patch. A kernel whose result is stored does its share, and each does what those after it need.
PatchRun::Patch PatchPlanner::advance(const Kernels& kernels, const PatchRun& run, Grain grain) const {
  PatchRun::Patch patch{.slides = std::vector<PatchRun::Slide>(run.windows.size()),
                        .tasks = std::vector<Interval>(kernels.size())};
  std::map<int, std::int64_t> highestRead;  // by buffer
  for (std::size_t place = kernels.size(); place-- > 0;) {
    const Banded& banded = *kernels[place];
    const std::int64_t tasks = banded.launch.tasks;
    const std::int64_t begin = run.patches.empty() ? 0 : run.patches.back().tasks[place].last + 1;
    std::int64_t end = begin;
    if (!std::ranges::contains(run.windows, banded.result))
      end = std::max(end, tasks * (std::ssize(run.patches) + 1) / grain.patches);
    if (const auto read = highestRead.find(banded.result); read != highestRead.end()) {
      const std::vector<std::int64_t>& lowest = banded.written.lowestFrom;
      end = std::max<std::int64_t>(end, std::ranges::upper_bound(lowest, read->second) - lowest.begin());
    }
    if (!grain.isStrict && !banded.launch.onGpu)
      end = std::min(begin + kernel::roundUp(end - begin, m_draft.target.threads), tasks);
    patch.tasks[place] = {begin, end - 1};
    for (const auto& [buffer, footprint] : banded.read) {
      std::int64_t& highest = highestRead.try_emplace(buffer, -1).first->second;
      highest = std::max(highest, footprint.highestBefore[end]);
    }
  }
  return patch;
}

/// Sets where a window is in each patch, and returns its size.
std::int64_t PatchPlanner::slide(const Kernels& kernels, std::size_t window, PatchRun& run) {
  std::vector<Interval> live(run.patches.size(), {INT64_MAX, -1});
  const auto takeIn = [&](const Footprint& footprint, std::size_t place) {
    for (auto&& [stretch, patch] : std::views::zip(live, run.patches)) {
      stretch.first = std::min(stretch.first, footprint.lowestFrom[patch.tasks[place].first]);
      stretch.last = std::max(stretch.last, footprint.highestBefore[patch.tasks[place].last + 1]);
    }
  };
  for (const auto& [place, banded] : std::views::enumerate(kernels)) {
    if (banded->result == run.windows[window]) takeIn(banded->written, place);
    if (const auto read = banded->read.find(run.windows[window]); read != banded->read.end())
      takeIn(read->second, place);
  }
  std::int64_t bytes = memoryAlignment;
  for (Interval& stretch : live) {
    stretch.first = std::min(stretch.first, stretch.last + 1) / memoryAlignment * memoryAlignment;
    bytes = std::max(bytes, kernel::roundUp(stretch.size(), memoryAlignment));
  }
  Interval held{live[0].first, -1};
  for (auto&& [stretch, patch] : std::views::zip(live, run.patches)) {
    PatchRun::Slide& now = patch.slides[window];
    if (stretch.last - held.first >= bytes) {
      now.shift = stretch.first - held.first;
      now.keptBytes = std::max<std::int64_t>(held.last + 1 - stretch.first, 0);
    }
    held = {held.first + now.shift, stretch.last};
    now.start = held.first;
  }
  return bytes;
}

double PatchPlanner::timeOf(const Kernels& kernels, const PatchPlan& plan) const {
  const Target& target = m_draft.target;
  const Pace pace = paceOf(kernels[0]->launch, target);
  std::int64_t inUse = plan.bytes / target.threads;
  for (const Banded* banded : kernels) inUse += dfp::bytesInUse(banded->launch);
  const double spills = dfp::shareThatSpills(target, inUse);
  double time = 0;
  for (const auto& [place, banded] : std::views::enumerate(kernels)) {
    const double refetching = real(dfp::bytesInUse(banded->launch) * pace.workers) * dfp::copiedByteCost * spills;
    for (const PatchRun::Patch& patch : plan.run.patches) {
      const std::int64_t tasks = patch.tasks[place].size();
      if (tasks > 0)
        time += (real(kernel::roundUp(tasks, pace.workers)) * banded->taskTime) + pace.stepCost + refetching;
    }
    const bool isWindow = std::ranges::contains(plan.run.windows, banded->result);
    time += dfp::resultTraffic(m_draft, banded->launch) * (isWindow ? (1 + spills) / 2 : 1);
  }
  for (const PatchRun::Patch& patch : plan.run.patches) {
    for (const PatchRun::Slide& each : patch.slides) time += real(each.keptBytes) * dfp::spilledByteCost;
  }
  return time;
}

std::optional<PatchPlan> PatchPlanner::plan(KernelSpan span, Grain grain) {
  Kernels kernels;
  for (int number = span.first; number <= span.last; ++number) kernels.push_back(&bandedOf(number, grain));
  PatchPlan result{.run = {span.first, span.last, m_occupancy.windowsIn(span)}};
  PatchRun& run = result.run;
  while (std::ssize(run.patches) < grain.patches) run.patches.push_back(advance(kernels, run, grain));
  std::erase_if(run.patches, [](const PatchRun::Patch& patch) {
    return std::ranges::none_of(patch.tasks, [](Interval tasks) { return tasks.size() > 0; });
  });
  const auto isTooWide = [](const PatchRun::Patch& patch) {
    return std::ranges::any_of(patch.tasks, [](Interval tasks) { return tasks.size() > mostWorkgroups; });
  };
  if (kernels[0]->launch.onGpu && std::ranges::any_of(run.patches, isTooWide)) return std::nullopt;

  for (const Banded* banded : kernels) result.bytes = std::max(result.bytes, scratchStrideOf(banded->launch));
  result.bytes *= m_draft.target.threads;
  for (std::size_t window = 0; window < run.windows.size(); ++window)
    result.bytes += result.windowBytes.emplace_back(slide(kernels, window, run));
  result.time = timeOf(kernels, result);
  return result;
}

}  // namespace fusescope::memory
