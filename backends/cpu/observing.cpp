// What a CpuExecutable tells of its runs and its code.
#include <ranges>

#include "backends/cpu/codegen/kernel_source.h"
#include "backends/cpu/cpu_executable.h"
#include "model/units.h"

namespace fusescope::cpu {

std::vector<TimeSpan> CpuExecutable::spansOf(std::size_t begin, std::size_t stop,
                                             ThreadTeam::Clock::time_point origin) const {
  using Milliseconds = std::chrono::duration<double, std::milli>;
  std::vector<TimeSpan> spans;
  for (std::size_t number = begin; number < stop; ++number) {
    const auto add = [&](std::string lane, ThreadTeam::Stint stint) {
      if (stint.end <= stint.start) return;
      spans.push_back({TimeSpan::Kind::Cluster, std::move(lane), m_schedule.kernels[number].cluster,
                       Milliseconds(stint.start - origin).count(), Milliseconds(stint.end - stint.start).count()});
    };
    add("oneDNN", m_launches[number].libraryStint);  // which does not say what its threads do
    for (int thread = 0; thread < m_plan->target.threads; ++thread)
      add("Thread " + std::to_string(thread), m_team.stintOf(number, thread));
  }
  return spans;
}

std::vector<Listing> CpuExecutable::listingsOf(std::size_t cluster) const {
  std::vector<Listing> listings;
  for (const auto& [kernel, launch] : std::views::zip(m_schedule.kernels, m_launches)) {
    if (std::cmp_not_equal(kernel.cluster, cluster) || !launch.entry) continue;
    const KernelSource source(*m_plan, kernel, {.optimize = m_optimizes, .checks = m_checks});
    const std::string dispatch =
        formatted("{} on {}", counted(kernel.tasks, "task"),
                  counted(std::min<std::int64_t>(kernel.tasks, m_plan->target.threads), "thread"));
    listings.push_back({"LLVM IR", dispatch, source.text()});
    listings.push_back({"Assembly", dispatch, source.report()});
  }
  return listings;
}

}  // namespace fusescope::cpu
