#include "backends/cpu/codegen/function.h"

namespace fusescope::cpu {
namespace {

llvm::Function* declareEntry(llvm::Module& module) {
  llvm::LLVMContext& context = module.getContext();
  llvm::Type* pointer = llvm::PointerType::getUnqual(context);
  auto* type = llvm::FunctionType::get(llvm::Type::getVoidTy(context),
                                       {pointer, llvm::Type::getInt64Ty(context), pointer, pointer}, false);
  llvm::Function* function = llvm::Function::Create(type, llvm::Function::ExternalLinkage, "kernel", module);
  function->addFnAttr(llvm::Attribute::NoUnwind);
  function->addFnAttr("min-legal-vector-width", "512");  // or LLVM splits AVX-512 vectors in two
  return function;
}

}  // namespace

KernelFunction::KernelFunction(llvm::Module& module, bool checks)
    : m_checks(checks), m_function(declareEntry(module)), m_ir(module.getContext()), m_entry(module.getContext()) {
  m_entry.SetInsertPoint(newBlock("entry"));
  m_ir.SetInsertPoint(newBlock("start"));
  m_entry.SetInsertPoint(m_entry.CreateBr(m_ir.GetInsertBlock()));
  llvm::FastMathFlags flags;
  flags.setAllowContract();  // a*b + c may round once; NaNs, infinities and the order of operations are kept
  m_ir.setFastMathFlags(flags);
}

llvm::Type* KernelFunction::widened(llvm::Type* element, std::int64_t lanes) {
  return lanes == 1 ? element : llvm::FixedVectorType::get(element, lanes);
}

llvm::BasicBlock* KernelFunction::newBlock(const char* name) {
  return llvm::BasicBlock::Create(m_function->getContext(), name, m_function);
}

KernelFunction::Memory KernelFunction::operand(const Argument& argument) {
  const auto slot = std::ssize(m_arguments);
  m_arguments.push_back(argument);
  const auto field = [&](std::size_t offset) {
    llvm::Value* address = m_entry.CreatePtrAdd(m_function->getArg(0), integer((slot * sizeof(Operand)) + offset));
    return m_entry.CreateLoad(m_entry.getPtrTy(), address);
  };
  Memory memory{.data = field(offsetof(Operand, data)), .operand = slot};
  if (m_checks) {
    memory.begin = field(offsetof(Operand, begin));
    memory.end = field(offsetof(Operand, end));
  }
  return memory;
}

KernelFunction::Memory KernelFunction::scratch(std::int64_t offset, std::int64_t bytes) {
  llvm::Value* begin = m_entry.CreatePtrAdd(m_function->getArg(2), integer(offset));
  return {.data = begin, .begin = begin, .end = m_entry.CreatePtrAdd(begin, integer(bytes))};
}

llvm::AllocaInst* KernelFunction::variable(llvm::Type* type) {
  constexpr std::uint64_t widestVector = 64;
  llvm::AllocaInst* slot = m_entry.CreateAlloca(type);
  slot->setAlignment(llvm::Align(widestVector));
  return slot;
}

void KernelFunction::prefetch(llvm::Value* pointer, std::int64_t bytes) {
  constexpr int intoL2 = 2;
  constexpr std::int64_t cacheLine = 64;
  for (std::int64_t line = 0; line < bytes; line += cacheLine) {
    m_ir.CreateIntrinsic(
        llvm::Intrinsic::prefetch, {m_ir.getPtrTy()},
        {m_ir.CreatePtrAdd(pointer, integer(line)), m_ir.getInt32(0), m_ir.getInt32(intoL2), m_ir.getInt32(1)});
  }
}

void KernelFunction::loop(llvm::Value* begin, llvm::Value* end, std::int64_t step, const LoopBody& body) {
  const auto* first = llvm::dyn_cast<llvm::ConstantInt>(begin);
  const auto* limit = llvm::dyn_cast<llvm::ConstantInt>(end);
  if (first && limit && limit->getSExtValue() - first->getSExtValue() <= step) {
    if (limit->getSExtValue() > first->getSExtValue()) body(begin);
    return;
  }
  when(m_ir.CreateICmpSLT(begin, end), [&] {
    llvm::BasicBlock* before = m_ir.GetInsertBlock();
    llvm::BasicBlock* top = newBlock("loop");
    m_ir.CreateBr(top);
    m_ir.SetInsertPoint(top);
    llvm::PHINode* counter = m_ir.CreatePHI(m_ir.getInt64Ty(), 2);
    counter->addIncoming(begin, before);
    body(counter);
    llvm::Value* next = m_ir.CreateNSWAdd(counter, integer(step));
    counter->addIncoming(next, m_ir.GetInsertBlock());
    llvm::BasicBlock* after = newBlock("done");
    m_ir.CreateCondBr(m_ir.CreateICmpSLT(next, end), top, after);
    m_ir.SetInsertPoint(after);
  });
}

void KernelFunction::when(llvm::Value* condition, const Block& then, const Block& otherwise) {
  if (const auto* known = llvm::dyn_cast<llvm::ConstantInt>(condition)) {
    if (const Block& taken = known->isOne() ? then : otherwise) taken();
    return;
  }
  llvm::BasicBlock* yes = newBlock("then");
  llvm::BasicBlock* no = newBlock("else");
  llvm::BasicBlock* after = newBlock("joined");
  m_ir.CreateCondBr(condition, yes, no);
  for (const auto& [block, fill] : {std::pair(yes, &then), std::pair(no, &otherwise)}) {
    m_ir.SetInsertPoint(block);
    if (*fill) (*fill)();
    m_ir.CreateBr(after);
  }
  m_ir.SetInsertPoint(after);
}

void KernelFunction::failWhen(llvm::Value* condition, Fault::Kind kind, llvm::Value* index, std::int64_t limit) {
  llvm::BasicBlock* failed = newBlock("fault");
  llvm::BasicBlock* after = newBlock("sound");
  m_ir.CreateCondBr(condition, failed, after);
  m_ir.SetInsertPoint(failed);
  const auto report = [&](std::size_t offset, llvm::Value* value) {
    m_ir.CreateStore(value, m_ir.CreatePtrAdd(m_function->getArg(3), m_ir.getInt64(offset)));
  };
  report(offsetof(Fault, kind), integer(std::to_underlying(kind)));
  report(offsetof(Fault, index), index);
  report(offsetof(Fault, limit), integer(limit));
  m_ir.CreateRetVoid();
  m_ir.SetInsertPoint(after);
}

void KernelFunction::checkAccess(const Memory& memory, llvm::Value* pointers, std::int64_t bytes, llvm::Value* mask) {
  if (!m_checks) return;
  const auto* vector = llvm::dyn_cast<llvm::FixedVectorType>(pointers->getType());
  const auto each = [&](llvm::Value* bound) {
    return vector ? m_ir.CreateVectorSplat(vector->getNumElements(), bound) : bound;
  };
  llvm::Value* outside =
      m_ir.CreateOr(m_ir.CreateICmpULT(pointers, each(memory.begin)),
                    m_ir.CreateICmpUGT(m_ir.CreatePtrAdd(pointers, integer(bytes)), each(memory.end)));
  if (mask) outside = m_ir.CreateAnd(outside, mask);
  failWhen(vector ? m_ir.CreateOrReduce(outside) : outside, Fault::Kind::OutOfBounds, integer(memory.operand), 0);
}

std::vector<Argument> KernelFunction::finish() {
  m_ir.CreateRetVoid();
  return std::move(m_arguments);
}

}  // namespace fusescope::cpu
