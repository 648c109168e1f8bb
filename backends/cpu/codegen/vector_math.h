#pragma once

#include <llvm/IR/IRBuilder.h>

// Float32 functions as inline code, for scalars or vectors of any width. NaN gives NaN. The errors are bounds
// that the tests hold them to.

namespace fusescope::cpu {

/// Relative error under 2e-7. A result below the least normal number, 1.2e-38, is 0.
llvm::Value* emitExp(llvm::IRBuilder<>& ir, llvm::Value* x);
/// Relative error under 5e-7, and exactly ±1 for large arguments.
llvm::Value* emitErf(llvm::IRBuilder<>& ir, llvm::Value* x);
/// Likewise.
llvm::Value* emitTanh(llvm::IRBuilder<>& ir, llvm::Value* x);

/// Relative error under 3e-7. Arguments beyond ±30,000 go to the C library.
llvm::Value* emitSin(llvm::IRBuilder<>& ir, llvm::Value* x);
llvm::Value* emitCos(llvm::IRBuilder<>& ir, llvm::Value* x);

}  // namespace fusescope::cpu
