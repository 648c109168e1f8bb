#pragma once

#include <memory>
#include <string>
#include <vector>

#include "backends/backend.h"
#include "backends/cpu/codegen/machine_code.h"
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
  /// An instruction that the Plan's Target has and the processor lacks is written out in plain ones.
  KernelSource(const Plan& plan, const Kernel& kernel, const CompileOptions& options,
               Processor processor = Processor::host());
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
  Processor m_processor;
  bool m_optimize;
};

}  // namespace fusescope::cpu
