#pragma once

#include <algorithm>

#include "optimizer/schedule.h"

namespace fusescope::test {

/// Whether a buffer leaves the arena, or two share bytes at a time when both are needed. A result may lie exactly over
/// the operand that it replaces.
inline bool buffersCollide(const Schedule& schedule) {
  const auto replaces = [&](const Buffer& result, const Buffer& operand) {
    return result.inPlaceOf == &operand - schedule.buffers.data() && result.offset == operand.offset &&
           result.firstKernel == operand.lastKernel;
  };
  for (const Buffer& a : schedule.buffers) {
    if (a.isPlaced() && (a.offset < 0 || a.offset + a.bytes > schedule.arenaBytes)) return true;
    for (const Buffer& b : schedule.buffers) {
      if (&a == &b || !a.isPlaced() || !b.isPlaced() || replaces(a, b) || replaces(b, a)) continue;
      const bool meetInTime = a.firstKernel <= b.lastKernel && b.firstKernel <= a.lastKernel;
      if (meetInTime && std::max(a.offset, b.offset) < std::min(a.offset + a.bytes, b.offset + b.bytes)) return true;
    }
  }
  return false;
}

}  // namespace fusescope::test
