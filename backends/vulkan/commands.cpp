#include "backends/vulkan/commands.h"

#include <algorithm>

namespace fusescope::vulkan {
namespace {

Range written(Range range) {
  range.isWritten = true;
  return range;
}

std::vector<Range> rangesOf(const Command& command) {
  if (const auto* dispatch = std::get_if<Dispatch>(&command)) return dispatch->bindings;
  if (const auto* copy = std::get_if<Copy>(&command)) return {copy->from, written(copy->to)};
  if (const auto* clear = std::get_if<Clear>(&command)) return {written(clear->range)};
  return {};
}

bool conflict(const Range& a, const Range& b) {
  return (a.isWritten || b.isWritten) && a.memory == b.memory && a.offset < b.end() && b.offset < a.end();
}

}  // namespace

std::vector<bool> barriersFor(std::span<const Command> commands) {
  std::vector<bool> barriers;
  std::vector<Range> pending;
  for (const Command& command : commands) {
    const std::vector<Range> ranges = rangesOf(command);
    barriers.push_back(std::ranges::find_first_of(ranges, pending, conflict) != ranges.end());
    if (barriers.back()) pending.clear();
    pending.append_range(ranges);
  }
  return barriers;
}

}  // namespace fusescope::vulkan
