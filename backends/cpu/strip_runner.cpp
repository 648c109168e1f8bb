#include "backends/cpu/strip_runner.h"

#include <algorithm>
#include <cstring>
#include <ranges>

namespace fusescope::cpu {
namespace {

/// What a thread writes at each step has this much unused room after it, so that no other shares its cache line.
constexpr std::size_t spareItems = 16;

}  // namespace

StripRunner::StripRunner(const Schedule& schedule, const Pipeline& pipeline, std::span<const Launch> launches)
    : m_pipeline(pipeline), m_launches(launches), m_starts(pipeline.windows.size() + spareItems) {
  for (const Launch& launch : launches) {
    m_operands.emplace_back(launch.arguments.size() + spareItems);
    std::vector<InWindow>& found = m_inWindows.emplace_back();
    for (const auto& [place, argument] : std::views::enumerate(launch.arguments)) {
      if (argument.kind != Argument::Kind::Stage) continue;
      const Placement& placement = schedule.placements[argument.stage];
      const auto window = std::ranges::find(pipeline.windows, placement.buffer, &Pipeline::Window::buffer);
      if (window == pipeline.windows.end()) continue;
      found.emplace_back(place, window - pipeline.windows.begin(),
                         (placement.offset + argument.offset) * byteSize(schedule.program.stages[argument.stage].type));
    }
  }
}

void StripRunner::run(std::size_t strip, std::byte* scratch, std::span<Fault> faults) {
  for (auto&& [launch, operands] : std::views::zip(m_launches, m_operands))
    std::ranges::copy(launch.operands, operands.begin());
  for (const Pipeline::Step& step : m_pipeline.strips[strip]) {
    if (std::cmp_less(step.kernel, m_pipeline.windows.size())) {
      std::byte* window = scratch + m_pipeline.windows[step.kernel].scratchOffset;
      const std::int64_t before = std::exchange(m_starts[step.kernel], step.start);
      if (step.keptBytes > 0) std::memmove(window, window + (step.start - before), step.keptBytes);
    }
    std::vector<Operand>& operands = m_operands[step.kernel];
    for (const auto [argument, number, offset] : m_inWindows[step.kernel]) {
      const Pipeline::Window& window = m_pipeline.windows[number];
      const std::byte* begin = scratch + window.scratchOffset;
      operands[argument] = {.data = begin + (offset - m_starts[number]), .begin = begin, .end = begin + window.bytes};
    }
    (*m_launches[step.kernel].entry)(operands.data(), step.task, scratch,
                                     &faults[m_pipeline.firstKernel + step.kernel]);
  }
}

}  // namespace fusescope::cpu
