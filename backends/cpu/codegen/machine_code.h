#pragma once

#include <string>
#include <string_view>

namespace llvm {
class Module;
}

// From LLVM IR to a processor's code.

namespace fusescope::cpu {

/// In LLVM's words.
struct Processor {
  std::string triple;
  std::string name;      ///< "znver4"
  std::string features;  ///< beside those that the name implies: "+avx2,-avx512f"

  static const Processor& host();
  /// "avx512vnni"
  [[nodiscard]] bool has(std::string_view feature) const;
};

/// All that the code depends on besides the IR: LLVM's version, the processor and the passes.
std::string machineIdentity(const Processor& processor, bool optimize);

std::string objectFor(const llvm::Module& module, const Processor& processor, bool optimize);
/// With the remarks of LLVM's passes ahead of it, as comments.
std::string assemblyFor(const llvm::Module& module, const Processor& processor, bool optimize);

}  // namespace fusescope::cpu
