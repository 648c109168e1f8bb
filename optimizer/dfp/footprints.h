#pragma once

#include <optional>
#include <vector>

#include "optimizer/schedule.h"

// What the tasks of a generated kernel touch and do, by walking its index maps with concrete integers.

namespace fusescope::dfp {

/// A Load of the element that the kernel stores, over its own variables.
kernel::Expr elementWritten(const Schedule& schedule, const Kernel& launch);

/// For each task, the stretch of a buffer that holds all that it reads there, in bytes. It is empty if that is nothing.
std::vector<kernel::Interval> bytesRead(const Schedule& schedule, const Kernel& launch, int buffer);
/// Likewise in the buffer of its result.
std::vector<kernel::Interval> bytesWritten(const Schedule& schedule, const Kernel& launch);
/// The least box of the kernel's result that holds all that a task writes.
Box boxWritten(const Schedule& schedule, const Kernel& launch, std::int64_t task);

/// Grows `needed`, which may be absent, by what a load of a stage of these extents reads while its reader's axes
/// run through `reader`. False if that adds nothing, as when it reads only padding.
bool takeInLoad(std::optional<Box>& needed, const kernel::Expr& load, const Extents& extents, const Box& reader);

/// The multiply-adds that all of a contraction's tasks do, in lanes that are used or not.
std::int64_t executedMacs(const Contraction& work);
/// Those in a loop nest's sums of products, halos included.
std::int64_t executedMacs(const LoopNest& nest);

}  // namespace fusescope::dfp
