#pragma once

#include "optimizer/draft.h"

// The passes that say where each stored stage lies.

namespace fusescope::memory {

/// Places the parts of each Concat inside its result where they can be written there, and copies the others.
void placeConcatenations(Draft& draft);

/// Gives a buffer of its own to each input, constant and kernel's result that has no place yet.
void placeRemainingStages(Draft& draft);
/// Gives one stage a buffer of its own, dense in its order.
void placeAlone(Draft& draft, StageId id);

/// Finds each buffer's lifetime and its offset in the arena. The kernels must be in their final order.
void planArena(Draft& draft);

}  // namespace fusescope::memory
