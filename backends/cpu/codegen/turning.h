#pragma once

#include "backends/cpu/codegen/emitter.h"

namespace fusescope::cpu {

/// Stores vectors that run across a stage's lines in memory. A scatter would touch a cache line for each lane, and
/// where those lie a power of two apart they evict each other. So a square of vectors is transposed in registers, and
/// whole lines are stored.
///
/// `member` is computed in the scope's lanes, for a vector's length of steps along `lineAxis` from `first`.
void emitTurnedSquare(Emitter& emitter, const LoopNest::Member& member, int lineAxis, llvm::Value* first,
                      const Scope& scope);

}  // namespace fusescope::cpu
