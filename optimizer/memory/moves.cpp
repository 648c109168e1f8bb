#include <algorithm>
#include <ranges>

#include "optimizer/memory/passes.h"

namespace fusescope::memory {
namespace {

/// Lets a copy run beside a span, where there is room to keep its buffer that much longer.
class Overlapper {
 public:
  Overlapper(const Schedule& schedule, std::int64_t limit)
      : m_spans(schedule.spans()), m_live(liveBytesOf(schedule)), m_limit(std::max(limit, std::ranges::max(m_live))) {}

  [[nodiscard]] KernelSpan spanOf(int kernel) const {
    return *std::ranges::lower_bound(m_spans, kernel, {}, &KernelSpan::last);
  }

  bool makeRoom(const Buffer& buffer, KernelSpan span) {
    const std::int64_t bytes = m_live[span.first] + kernel::roundUp(buffer.bytes, memoryAlignment);
    if (bytes > m_limit) return false;
    m_live[span.first] = bytes;
    return true;
  }

 private:
  std::vector<KernelSpan> m_spans;
  std::vector<std::int64_t> m_live;
  std::int64_t m_limit;
};

}  // namespace

void addSwaps(Schedule& schedule, bool overlaps, std::int64_t limit) {
  Overlapper overlapper(schedule, limit);
  for (auto&& [id, back] : std::views::enumerate(schedule.buffers)) {
    if (back.swapOf == none) continue;
    Buffer& away = schedule.buffers[back.swapOf];
    Move out{Move::Kind::SwapOut, back.swapOf, schedule.swapBytes, away.lastKernel + 1, away.lastKernel + 1};
    Move in{Move::Kind::SwapIn, static_cast<int>(id), schedule.swapBytes, back.firstKernel, back.firstKernel};
    schedule.swapBytes += kernel::roundUp(back.bytes, memoryAlignment);
    if (overlaps && out.finish < in.start) {
      if (const KernelSpan before = overlapper.spanOf(in.start - 1); overlapper.makeRoom(back, before))
        in.start = back.firstKernel = before.first;
    }
    if (overlaps && out.finish < in.start) {
      if (const KernelSpan after = overlapper.spanOf(out.start); overlapper.makeRoom(away, after))
        out.finish = (away.lastKernel = after.last) + 1;
    }
    addMove(schedule, out);
    addMove(schedule, in);
  }
}

void addPoison(Schedule& schedule) {
  std::vector<bool> livesOn(schedule.buffers.size());
  for (const Buffer& buffer : schedule.buffers) {
    if (buffer.inPlaceOf != none) livesOn[buffer.inPlaceOf] = true;
  }
  for (const auto& [id, buffer] : std::views::enumerate(schedule.buffers)) {
    const int after = buffer.lastKernel + 1;
    if (buffer.isPlaced() && buffer.bytes > 0 && !livesOn[id] && after < std::ssize(schedule.kernels))
      addMove(schedule, {.kind = Move::Kind::Poison, .subject = static_cast<int>(id), .start = after, .finish = after});
  }
}

// Before one kernel, buffers are given up before others take their place, and what must be waited for comes first.
void addMove(Schedule& schedule, const Move& move) {
  const auto turnOf = [](const Move& each) { return std::tuple(each.start, each.overlaps(), each.kind); };
  schedule.moves.insert(std::ranges::upper_bound(schedule.moves, turnOf(move), {}, turnOf), move);
}

}  // namespace fusescope::memory
