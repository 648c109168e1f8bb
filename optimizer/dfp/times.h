#pragma once

#include "optimizer/draft.h"

// Estimates of how long kernels take, in vector multiply-adds over all threads. They only rank plans.

namespace fusescope::dfp {

// For each byte.
constexpr double spilledByteCost = 0.16;  ///< of an activation that leaves L2 and comes back
constexpr double copiedByteCost = 0.04;

inline double real(std::int64_t number) { return static_cast<double>(number); }

/// Multiply-adds in flight that keep two pipes of latency four busy.
constexpr double usualInFlight = 9;
/// One step of a register tile through the depth. Its weights are far where two panels and the rows do not fit in L2.
double registerTileStep(std::int64_t rows, std::int64_t vectors, double inFlight = usualInFlight, bool isFar = false);

std::int64_t resultBytes(const Draft& draft, const Kernel& launch);
/// The arithmetic of all of its tasks.
double workOf(const Draft& draft, const Kernel& launch);
/// How much of what a thread uses over and over has left L2 when it is next needed.
double shareThatSpills(const Target& target, std::int64_t bytes);
/// The weights that each of its tasks may read.
std::int64_t bytesInUse(const Kernel& launch);
/// What fetching its weights takes, while a thread has so many bytes in use.
double weightTraffic(const Target& target, const Kernel& launch, std::int64_t inUse);
/// What the way of its result out of L2 and back takes, if that is stored whole.
double resultTraffic(const Draft& draft, const Kernel& launch);
/// Its arithmetic and its weights' traffic, when it runs by itself.
double timeAlone(const Draft& draft, const Kernel& launch);

}  // namespace fusescope::dfp
