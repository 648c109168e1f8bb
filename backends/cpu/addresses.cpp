#include "backends/cpu/addresses.h"

#include <algorithm>

namespace fusescope::cpu {

std::int64_t offsetInBuffer(const Schedule& schedule, const Argument& argument) {
  const std::int64_t elements = schedule.placements[argument.stage].offset + argument.offset;
  return elements * byteSize(schedule.program.stages[argument.stage].type);
}

std::size_t inputPlaceOf(const Schedule& schedule, const Buffer& buffer) {
  return std::ranges::find(schedule.program.inputs, buffer.stage) - schedule.program.inputs.begin();
}

SlidingWindows::SlidingWindows(const Pipeline& pipeline)
    : m_pipeline(pipeline), m_starts(pipeline.windows.size() + spareItems) {}

int SlidingWindows::windowOf(int buffer) const {
  const auto window = std::ranges::find(m_pipeline.windows, buffer, &Pipeline::Window::buffer);
  return window == m_pipeline.windows.end() ? none : static_cast<int>(window - m_pipeline.windows.begin());
}

}  // namespace fusescope::cpu
