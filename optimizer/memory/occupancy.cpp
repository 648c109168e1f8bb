#include "optimizer/memory/occupancy.h"

#include <ranges>

#include "optimizer/memory/needs.h"
#include "optimizer/memory/passes.h"
#include "optimizer/memory/strategies.h"

namespace fusescope::memory {

Occupancy::Occupancy(const Draft& draft, Flow flow)
    : m_flow(std::move(flow)),
      m_touches(m_flow.touches()),
      m_live(m_flow.liveBytes()),
      m_savedInPlace(m_live.size()),
      m_born(m_flow.tasks.size()),
      m_staysWhole(buffersThatStayWhole(draft.schedule)) {
  for (const auto& [id, item] : std::views::enumerate(m_flow.items)) {
    if (item.bytes > 0 && !m_touches[id].empty()) m_born[m_touches[id].front()].push_back(static_cast<int>(id));
  }
  for (auto&& [live, task] : std::views::zip(m_live, m_flow.tasks)) live -= task.scratchBytes;
  if (strategiesOf(draft.recipe).worksInPlace) findSavingsInPlace(draft.schedule);
}

void Occupancy::findSavingsInPlace(const Schedule& schedule) {
  for (int kernel = 0; kernel < std::ssize(m_flow.tasks); ++kernel) {
    if (m_touches[m_flow.tasks[kernel].writes[0]].front() != kernel) continue;
    const int operand = operandToOverwrite(schedule, schedule.kernels[kernel],
                                           [&](int id) { return !m_staysWhole[id] && m_touches[id].back() == kernel; });
    if (operand != none) m_savedInPlace[kernel] = m_flow.items[operand].bytes;
  }
}

bool Occupancy::isWindow(int buffer, KernelSpan span) const {
  const std::vector<int>& users = m_touches[buffer];
  return !m_staysWhole[buffer] && users.size() > 1 && users.back() <= span.last;
}

std::vector<int> Occupancy::windowsIn(KernelSpan span) const {
  std::vector<int> windows;
  for (int kernel = span.first; kernel <= span.last; ++kernel) {
    for (const int buffer : m_born[kernel]) {
      if (isWindow(buffer, span)) windows.push_back(buffer);
    }
  }
  return windows;
}

std::optional<std::int64_t> Occupancy::bytesBeside(KernelSpan span) const {
  std::int64_t bytes = m_live[span.first];
  for (int kernel = span.first; kernel <= span.last; ++kernel) {
    for (const int buffer : m_born[kernel]) {
      const Flow::Item& item = m_flow.items[buffer];
      if (item.swapOf != none && m_touches[item.swapOf].back() >= span.first) return std::nullopt;
      if (kernel > span.first) bytes += item.bytes;
      if (isWindow(buffer, span)) bytes -= item.bytes;
    }
  }
  return bytes;
}

}  // namespace fusescope::memory
