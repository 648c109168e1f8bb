#include "backends/cpu/strip_runner.h"

#include <algorithm>
#include <cstring>
#include <ranges>

namespace fusescope::cpu {

StripRunner::StripRunner(const Schedule& schedule, const Pipeline& pipeline, std::span<const Launch> launches)
    : m_pipeline(pipeline), m_launches(launches), m_windows(pipeline) {
  for (const Launch& launch : launches) {
    m_operands.emplace_back(launch.arguments.size() + spareItems);
    std::vector<InWindow>& found = m_inWindows.emplace_back();
    for (const auto& [place, argument] : std::views::enumerate(launch.arguments)) {
      if (argument.kind != Argument::Kind::Stage) continue;
      const int window = m_windows.windowOf(schedule.bufferOf(argument.stage));
      if (window != none) found.emplace_back(place, window, offsetInBuffer(schedule, argument));
    }
  }
}

void StripRunner::run(std::size_t strip, std::byte* scratch, std::span<Fault> faults) {
  for (auto&& [launch, operands] : std::views::zip(m_launches, m_operands))
    std::ranges::copy(launch.operands, operands.begin());
  for (const Pipeline::Step& step : m_pipeline.strips[strip]) {
    const SlidingWindows::Kept kept = m_windows.slideFor(step);
    if (kept.bytes > 0) std::memmove(scratch + kept.to, scratch + kept.from, kept.bytes);
    std::vector<Operand>& operands = m_operands[step.kernel];
    for (const auto [argument, number, offset] : m_inWindows[step.kernel]) {
      const Pipeline::Window& window = m_pipeline.windows[number];
      const std::byte* begin = scratch + window.scratchOffset;
      operands[argument] = {
          .data = scratch + (m_windows.originOf(number) + offset), .begin = begin, .end = begin + window.bytes};
    }
    (*m_launches[step.kernel].entry)(operands.data(), step.task, scratch,
                                     &faults[m_pipeline.firstKernel + step.kernel]);
  }
}

}  // namespace fusescope::cpu
