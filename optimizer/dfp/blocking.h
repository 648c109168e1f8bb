#pragma once

#include "optimizer/draft.h"

namespace fusescope::dfp {

/// Sets a contraction's register tile, how its rows and panels are shared out as tasks, and their scratch.
void chooseBlocking(Kernel& launch, const Target& target);
/// The same as knobs, which the Recipe may set.
void chooseBlocking(Draft& draft, Kernel& launch);

/// Has each task take this many rows, a multiple of the register tile's, through this many panels.
void setBlocks(Kernel& launch, std::int64_t rows, std::int64_t panels);

/// The bytes of the right operand of one batch, as it is read.
std::int64_t panelBytesOf(const Contraction& work);
/// The bytes that one more row of the left operand brings into the cache.
std::int64_t rowBytesOf(const Contraction& work);

}  // namespace fusescope::dfp
