#include "backends/cpu/lifetime_check.h"

#include <ranges>

namespace fusescope::cpu {

void LifetimeCheck::overwrite(int buffer) {
  const Buffer& written = m_schedule.buffers[buffer];
  if (written.home != Buffer::Home::Arena) return;
  for (const auto& [id, other] : std::views::enumerate(m_schedule.buffers)) {
    if (other.offset < written.offset + written.bytes && written.offset < other.offset + other.bytes)
      m_intact[id] = false;
  }
  m_intact[buffer] = true;
}

void LifetimeCheck::before(KernelSpan span, std::span<Launch> launches) {
  if (span.first == 0) m_intact.assign(m_intact.size(), false);
  for (const Move& move : m_schedule.moves) {
    if (move.start == span.first && move.kind == Move::Kind::SwapIn) overwrite(move.subject);
  }
  for (const auto& [id, buffer] : std::views::enumerate(m_schedule.buffers)) {
    if (buffer.role == Buffer::Role::Scratch && buffer.firstKernel == span.first) overwrite(static_cast<int>(id));
  }
  int spared = none;  // what is written over in place is still read
  for (int number = span.first; number <= span.last; ++number) {
    for (const StageId stage : m_schedule.kernels[number].writes) {
      const Buffer& result = m_schedule.buffers[m_schedule.bufferOf(stage)];
      if (result.inPlaceOf != none && m_intact[result.inPlaceOf]) spared = result.inPlaceOf;
      overwrite(m_schedule.bufferOf(stage));
    }
  }
  for (Launch& launch : launches.subspan(span.first, span.last - span.first + 1)) {
    for (auto&& [argument, operand] : std::views::zip(launch.arguments, launch.operands)) {
      if (argument.kind != Argument::Kind::Stage) continue;
      const int buffer = m_schedule.bufferOf(argument.stage);
      if (m_schedule.buffers[buffer].home == Buffer::Home::Arena && !m_intact[buffer] && buffer != spared)
        operand.end = operand.begin;
    }
  }
}

}  // namespace fusescope::cpu
