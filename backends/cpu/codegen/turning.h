#pragma once

#include <vector>

#include "backends/cpu/codegen/emitter.h"

namespace fusescope::cpu {

/// Of as many vectors as they have lanes, which is a power of two.
std::vector<llvm::Value*> transposed(llvm::IRBuilder<>& ir, std::vector<llvm::Value*> rows);

/// Stores vectors that run across a stage's lines in memory. A scatter would touch a cache line for each lane, and
/// where those lie a power of two apart they evict each other. So a square of vectors is transposed in registers, and
/// whole lines are stored.
///
/// `member` is computed in the scope's lanes, for a vector's length of steps along `lineAxis` from `first`.
void emitTurnedSquare(Emitter& emitter, const LoopNest::Member& member, int lineAxis, llvm::Value* first,
                      const Scope& scope);

}  // namespace fusescope::cpu
