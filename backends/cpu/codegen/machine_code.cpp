#include "backends/cpu/codegen/machine_code.h"

#include <llvm/IR/DiagnosticHandler.h>
#include <llvm/IR/DiagnosticInfo.h>
#include <llvm/IR/LegacyPassManager.h>
#include <llvm/MC/MCSubtargetInfo.h>
#include <llvm/MC/TargetRegistry.h>
#include <llvm/Passes/PassBuilder.h>
#include <llvm/Support/TargetSelect.h>
#include <llvm/Target/TargetMachine.h>
#include <llvm/TargetParser/Host.h>
#include <llvm/Transforms/Utils/Cloning.h>

#include <set>

#include "model/error.h"

namespace fusescope::cpu {
namespace {

/// The code comes vectorized and unrolled, so only tidying is left, which is several times quicker than -O2.
constexpr std::string_view tidyingPasses =
    "function(sroa,early-cse,instcombine<no-verify-fixpoint>,simplifycfg,reassociate,loop-mssa(licm),early-cse)";

std::string hostFeatures() {
  std::set<std::string> sorted;
  for (const auto& feature : llvm::sys::getHostCPUFeatures())
    sorted.insert((feature.second ? "+" : "-") + feature.first().str());
  return joined(sorted, ",", std::identity());
}

bool registerArchitectures() {
  LLVMInitializeX86TargetInfo();
  LLVMInitializeX86Target();
  LLVMInitializeX86TargetMC();
  LLVMInitializeX86AsmPrinter();
  LLVMInitializeAArch64TargetInfo();
  LLVMInitializeAArch64Target();
  LLVMInitializeAArch64TargetMC();
  LLVMInitializeAArch64AsmPrinter();
  return true;
}

std::unique_ptr<llvm::TargetMachine> machineFor(const Processor& processor, bool optimize) {
  [[maybe_unused]] static const bool areRegistered = registerArchitectures();
  const llvm::Triple triple(processor.triple);
  std::string problem;
  const llvm::Target* target = llvm::TargetRegistry::lookupTarget(triple, problem);
  if (!target) throw internalError("LLVM cannot generate code for this processor: {}", problem);
  return std::unique_ptr<llvm::TargetMachine>(target->createTargetMachine(
      triple, processor.name, processor.features, {}, llvm::Reloc::PIC_, llvm::CodeModel::Small,
      optimize ? llvm::CodeGenOptLevel::Default : llvm::CodeGenOptLevel::None));
}

void tidy(llvm::Module& module, llvm::TargetMachine& machine) {
  llvm::LoopAnalysisManager loops;
  llvm::FunctionAnalysisManager functions;
  llvm::CGSCCAnalysisManager calls;
  llvm::ModuleAnalysisManager modules;
  llvm::PassBuilder builder(&machine);
  builder.registerLoopAnalyses(loops);
  builder.registerFunctionAnalyses(functions);
  builder.registerCGSCCAnalyses(calls);
  builder.registerModuleAnalyses(modules);
  builder.crossRegisterProxies(loops, functions, calls, modules);
  llvm::ModulePassManager passes;
  llvm::cantFail(builder.parsePassPipeline(passes, tidyingPasses));
  passes.run(module, modules);
}

std::string translate(const llvm::Module& source, const Processor& processor, bool optimize,
                      llvm::CodeGenFileType type) {
  const auto machine = machineFor(processor, optimize);
  const std::unique_ptr<llvm::Module> module = llvm::CloneModule(source);
  module->setTargetTriple(machine->getTargetTriple());
  module->setDataLayout(machine->createDataLayout());
  if (optimize) tidy(*module, *machine);

  llvm::SmallVector<char> code;
  llvm::raw_svector_ostream stream(code);
  llvm::legacy::PassManager passes;
  if (machine->addPassesToEmitFile(passes, stream, nullptr, type))
    throw internalError("LLVM cannot write machine code");
  passes.run(*module);
  return {code.begin(), code.end()};
}

/// Keeps what the register allocator and the code generator's last passes have to say: spills, and sizes.
class RemarkCollector : public llvm::DiagnosticHandler {
 public:
  explicit RemarkCollector(std::string& text) : m_text(text) {}

  [[nodiscard]] bool isAnyRemarkEnabled() const override { return true; }
  [[nodiscard]] bool isMissedOptRemarkEnabled(llvm::StringRef pass) const override { return pass == "regalloc"; }
  [[nodiscard]] bool isAnalysisRemarkEnabled(llvm::StringRef pass) const override { return pass == "prologepilog"; }

  bool handleDiagnostics(const llvm::DiagnosticInfo& info) override {
    const auto* remark = llvm::dyn_cast<llvm::DiagnosticInfoOptimizationBase>(&info);
    if (remark && remark->isEnabled())
      m_text += formatted("# LLVM remark ({}): {}\n", remark->getPassName().str(), remark->getMsg());
    return true;
  }

 private:
  std::string& m_text;
};

}  // namespace

const Processor& Processor::host() {
  static const Processor processor{llvm::sys::getProcessTriple(), llvm::sys::getHostCPUName().str(), hostFeatures()};
  return processor;
}

bool Processor::has(std::string_view feature) const {
  const auto machine = machineFor(*this, false);
  return std::ranges::any_of(machine->getMCSubtargetInfo()->getEnabledProcessorFeatures(),
                             [&](const llvm::SubtargetFeatureKV& enabled) { return feature == enabled.Key; });
}

std::string machineIdentity(const Processor& processor, bool optimize) {
  return formatted("{} {} {} {}", LLVM_VERSION_STRING, processor.name, processor.features,
                   optimize ? tidyingPasses : "");
}

std::string objectFor(const llvm::Module& module, const Processor& processor, bool optimize) {
  return translate(module, processor, optimize, llvm::CodeGenFileType::ObjectFile);
}

std::string assemblyFor(const llvm::Module& module, const Processor& processor, bool optimize) {
  std::string remarks;
  module.getContext().setDiagnosticHandler(std::make_unique<RemarkCollector>(remarks));
  const std::string assembly = translate(module, processor, optimize, llvm::CodeGenFileType::AssemblyFile);
  module.getContext().setDiagnosticHandler(std::make_unique<llvm::DiagnosticHandler>());
  return remarks + assembly;
}

}  // namespace fusescope::cpu
