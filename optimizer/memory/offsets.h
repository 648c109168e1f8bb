#pragma once

#include <cstdint>
#include <span>

namespace fusescope::memory {

/// Bytes that are needed from one step to another, both included.
struct Lease {
  std::int64_t bytes = 0;
  int first = 0;
  int last = 0;
  std::int64_t offset = 0;
};

/// Sets the offsets, so that no two leases that meet in time meet in memory, and returns the size of it all.
///
/// The largest goes first, into the tightest gap. Those that end above the lower bound then move ahead in the order,
/// round after round. Where there are too many for that, a few orders that take O(n log n) are tried instead.
std::int64_t placeLeases(std::span<Lease> leases);

/// The most bytes that are needed at once.
std::int64_t lowerBoundOf(std::span<const Lease> leases);

}  // namespace fusescope::memory
