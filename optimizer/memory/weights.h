#pragma once

#include "optimizer/schedule.h"

namespace fusescope::memory {

/// The bytes of a contraction's panels, if they are packed ahead.
std::int64_t packedBytesOf(const Kernel& launch);
/// What is fetched for a kernel whose weights are streamed.
std::int64_t streamableBytesOf(const Schedule& schedule, const Kernel& launch);

struct WeightBytes {
  std::int64_t resident = 0;  ///< as packed, with the room for those that are streamed
  std::int64_t streamed = 0;
};
WeightBytes weightBytesIn(const Schedule& schedule);

/// What would stay resident if as much were streamed as helps.
std::int64_t leastResidentWeights(const Schedule& schedule);

/// Streams the weights of contractions, the smallest first, until those that stay and the room for the others are
/// within `limit`, or as small as they get. With `overlaps`, each is fetched during the span before, if that fits too.
void streamWeights(Schedule& schedule, std::int64_t limit, bool overlaps);
void streamAllThatHelps(Schedule& schedule, bool overlaps);

}  // namespace fusescope::memory
