#pragma once

#include <memory>
#include <string>
#include <vector>

#include "backends/backend.h"
#include "backends/cpu/kernel_abi.h"
#include "optimizer/schedule.h"

namespace llvm {
class LLVMContext;
class Module;
}  // namespace llvm

namespace fusescope::cpu {

/// A generated kernel as LLVM IR. Making one is quick; compile() is not. Each may be used on a thread of its own.
class KernelSource {
 public:
  KernelSource(const Plan& plan, const Kernel& kernel, const CompileOptions& options);
  ~KernelSource();

  [[nodiscard]] const std::vector<Argument>& arguments() const { return m_arguments; }
  /// The name of its entry: a hash of the code, the processor and the options, so equal names mean equal objects.
  [[nodiscard]] const std::string& symbol() const { return m_symbol; }
  [[nodiscard]] std::string text() const;

  /// A relocatable object.
  [[nodiscard]] std::string compile() const;
  /// LLVM's remarks, as comments, and the assembly.
  [[nodiscard]] std::string report() const;

 private:
  std::unique_ptr<llvm::LLVMContext> m_context;
  std::unique_ptr<llvm::Module> m_module;
  std::vector<Argument> m_arguments;
  std::string m_symbol;
  bool m_optimize;
};

}  // namespace fusescope::cpu
