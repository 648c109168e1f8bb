#pragma once

#include <functional>

#include "optimizer/draft.h"

// The passes that say where each stored stage lies.

namespace fusescope::memory {

/// Places the parts of each Concat inside its result where they can be written there, and copies the others.
void placeConcatenations(Draft& draft);
/// Whether many nodes lie between a part and its Concat.
bool isEarlyPart(const Draft& draft, StageId part, StageId whole);

/// Gives a buffer of its own to each input, constant and kernel's result that has no place yet.
void placeRemainingStages(Draft& draft);
/// Gives one stage a buffer of its own, dense in its order.
void placeAlone(Draft& draft, StageId id);
/// Appends a constant stage with a buffer of its own.
StageId addConstant(Draft& draft, const Tensor& tensor, NodeId node, std::string name = {});

/// Finds each buffer's lifetime and its offset in the arena, scratch included. The spans must be final. Swaps overlap
/// with kernels only where the bytes alive stay within `limit`, or under the peak.
void planArena(Draft& draft, std::int64_t limit);
/// The bytes of the arena that are in use during each kernel.
std::vector<std::int64_t> liveBytesOf(const Schedule& schedule);

/// The buffer that a kernel which runs by itself could write its result over, or `none`.
int operandToOverwrite(const Schedule& schedule, const Kernel& launch, const std::function<bool(int)>& diesWithIt);

// Parts of planArena(), for when the lifetimes are known.
void workInPlace(Schedule& schedule);
void addSwaps(Schedule& schedule, bool overlaps, std::int64_t limit);
void addPoison(Schedule& schedule);
/// At its turn among the others.
void addMove(Schedule& schedule, const Move& move);

}  // namespace fusescope::memory
