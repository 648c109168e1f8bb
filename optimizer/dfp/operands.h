#pragma once

#include <optional>

#include "optimizer/draft.h"

// Turns a contraction's operands, as they were lowered, into what the CPU's kernels read. All may add kernels.

namespace fusescope::dfp {

void prepareOperands(Draft& draft, Contraction& work);

/// Makes the left operand read `element`, which is over the axes of the stage that it loads now, with `padding` round
/// it: where it lies, if the kernel can stream that, or else from a copy. Orders the depth to suit.
void streamLeft(Draft& draft, Contraction& work, const kernel::Expr& element, const kernel::Expr& padding);

/// The element of a 4-D image, over its axes, from memory where the channels lie side by side. May copy it for `node`.
kernel::Expr withChannelsLast(Draft& draft, StageId image, NodeId node);

/// The part of the depth along which a copy of the left operand would best have `group` elements in each word.
std::optional<kernel::Variable> wordAxisOf(const Draft& draft, const Contraction& work, std::int64_t group);

/// Sets the right operand, and has it packed ahead if it can be. That may split the depth.
void setRight(Draft& draft, Contraction& work, const kernel::Expr& right);

/// Makes the operands bytes and moves their zero points into the epilogue, if they are bytes less their zero points.
bool prepareBytes(Draft& draft, Contraction& work);

}  // namespace fusescope::dfp
