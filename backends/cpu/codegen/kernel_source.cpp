#include "backends/cpu/codegen/kernel_source.h"

#include <llvm/Bitcode/BitcodeWriter.h>
#include <llvm/IR/DIBuilder.h>
#include <llvm/IR/Verifier.h>

#include "backends/cpu/codegen/emitter.h"
#include "backends/cpu/codegen/products.h"
#include "model/content_hash.h"

namespace fusescope::cpu {
namespace {

/// Describes the function to debuggers. A line number is an instruction's place in the kernel's IR.
void addDebugSymbols(llvm::Module& module, llvm::Function& function, const std::string& name) {
  module.addModuleFlag(llvm::Module::Warning, "Debug Info Version", llvm::DEBUG_METADATA_VERSION);
  llvm::DIBuilder builder(module);
  llvm::DIFile* file = builder.createFile("kernel.ll", ".");
  builder.createCompileUnit(llvm::dwarf::DW_LANG_C, file, "fusescope", true, "", 0);
  llvm::DISubprogram* subprogram =
      builder.createFunction(file, name, "", file, 1, builder.createSubroutineType(builder.getOrCreateTypeArray({})), 1,
                             llvm::DINode::FlagZero, llvm::DISubprogram::SPFlagDefinition);
  function.setSubprogram(subprogram);
  function.addFnAttr("frame-pointer", "all");
  unsigned line = 1;
  for (llvm::BasicBlock& block : function) {
    for (llvm::Instruction& instruction : block)
      instruction.setDebugLoc(llvm::DILocation::get(module.getContext(), ++line, 0, subprogram));
  }
  builder.finalize();
}

}  // namespace

KernelSource::KernelSource(const Plan& plan, const Kernel& kernel, const CompileOptions& options, Processor processor)
    : m_context(std::make_unique<llvm::LLVMContext>()),
      m_module(std::make_unique<llvm::Module>("kernel", *m_context)),
      m_processor(std::move(processor)),
      m_optimize(options.optimize) {
  KernelFunction function(*m_module, options.checks);
  Emitter emitter(function, *plan.schedule, plan.target.vectorLanes);
  if (const auto* work = std::get_if<Contraction>(&kernel.work)) {
    const auto emit = work->winograd ? emitWinograd : emitContraction;
    emit(emitter, *work, kernel.writes[0], Products(function.ir(), plan, *work, m_processor));
  } else {
    emitLoopNest(emitter, std::get<LoopNest>(kernel.work));
  }
  m_arguments = function.finish();

  llvm::Function& entry = *m_module->getFunction("kernel");
  if (options.debugSymbols) {
    addDebugSymbols(*m_module, entry,
                    formatted("cluster {}: {}", kernel.cluster, plan.clusters[kernel.cluster].summary));
  }
  std::string identity = machineIdentity(m_processor, m_optimize);
  llvm::raw_string_ostream stream(identity);
  llvm::WriteBitcodeToFile(*m_module, stream);
  m_symbol = "kernel_" + contentHash(identity);
  entry.setName(m_symbol);
}

KernelSource::~KernelSource() = default;

std::string KernelSource::text() const {
  std::string text;
  llvm::raw_string_ostream(text) << *m_module;
  return text;
}

std::string KernelSource::compile() const {
  std::string problems;
  if (llvm::raw_string_ostream stream(problems); llvm::verifyModule(*m_module, &stream)) {
    throw internalError("the generated code is not valid: {}", problems);
  }
  return objectFor(*m_module, m_processor, m_optimize);
}

std::string KernelSource::report() const { return assemblyFor(*m_module, m_processor, m_optimize); }

}  // namespace fusescope::cpu
