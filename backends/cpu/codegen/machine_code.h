#pragma once

#include <string>

namespace llvm {
class Module;
}

// From LLVM IR to this processor's code.

namespace fusescope::cpu {

/// All that the code depends on besides the IR: LLVM's version, the processor and the passes.
std::string machineIdentity(bool optimize);

std::string objectFor(const llvm::Module& module, bool optimize);
/// With the remarks of LLVM's passes ahead of it, as comments.
std::string assemblyFor(const llvm::Module& module, bool optimize);

}  // namespace fusescope::cpu
