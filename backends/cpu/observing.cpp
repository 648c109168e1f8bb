// What a CpuExecutable tells of its runs and its code.
#include <ranges>

#include "backends/cpu/codegen/kernel_source.h"
#include "backends/cpu/cpu_executable.h"
#include "backends/transfers.h"
#include "model/units.h"

namespace fusescope::cpu {

using Milliseconds = std::chrono::duration<double, std::milli>;

std::vector<TimeSpan> CpuExecutable::spansOf(std::size_t begin, std::size_t stop,
                                             ThreadTeam::Clock::time_point origin) const {
  std::vector<TimeSpan> spans;
  for (std::size_t number = m_phases.before[begin]; number < m_phases.before[stop]; ++number) {
    const int kernel = m_phases.all[number].kernel;
    const auto add = [&](std::string lane, ThreadTeam::Stint stint) {
      if (stint.end <= stint.start) return;
      spans.push_back({TimeSpan::Kind::Cluster, std::move(lane), m_schedule.kernels[kernel].cluster,
                       Milliseconds(stint.start - origin).count(), Milliseconds(stint.end - stint.start).count()});
    };
    add("oneDNN", m_launches[kernel].libraryStint);  // which does not say what its threads do
    for (int thread = 0; thread < m_plan->target.threads; ++thread)
      add("Thread " + std::to_string(thread), m_team.stintOf(number, thread));
  }
  return spans;
}

RunTrace CpuExecutable::trace() const {
  RunTrace trace{.spans = spansOf(0, m_launches.size(), m_start)};
  for (const auto& [move, stint] : std::views::zip(m_schedule.moves, m_mover.stints())) {
    if (move.kind == Move::Kind::Poison) continue;
    Transfer& transfer = trace.transfers.emplace_back(transferOf(m_schedule, move));
    transfer.milliseconds = Milliseconds(stint.end - stint.start).count();
    trace.spans.push_back({transfer.isUpload ? TimeSpan::Kind::Upload : TimeSpan::Kind::Download, "Transfers",
                           transfer.cluster, Milliseconds(stint.start - m_start).count(), transfer.milliseconds});
  }
  return trace;
}

std::vector<Listing> CpuExecutable::listingsOf(std::size_t cluster) const {
  std::vector<Listing> listings;
  for (const auto& [kernel, launch] : std::views::zip(m_schedule.kernels, m_launches)) {
    if (std::cmp_not_equal(kernel.cluster, cluster) || !launch.entry) continue;
    const KernelSource source(*m_plan, kernel, {.optimize = m_optimizes, .checks = m_checks.has_value()});
    const std::string dispatch =
        formatted("{} on {}", counted(kernel.tasks, "task"),
                  counted(std::min<std::int64_t>(kernel.tasks, m_plan->target.threads), "thread"));
    listings.push_back({"LLVM IR", dispatch, source.text()});
    listings.push_back({"Assembly", dispatch, source.report()});
  }
  return listings;
}

}  // namespace fusescope::cpu
