#pragma once

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/Module.h>

#include <functional>
#include <vector>

#include "backends/cpu/kernel_abi.h"

namespace fusescope::cpu {

/// A KernelEntry under construction: its parameters, variables and structured control flow.
class KernelFunction {
 public:
  using Block = std::function<void()>;
  using LoopBody = std::function<void(llvm::Value* counter)>;

  /// A pointer, and the bytes that may be touched through it.
  struct Memory {
    llvm::Value* data = nullptr;
    llvm::Value* begin = nullptr;
    llvm::Value* end = nullptr;
    std::int64_t operand = -1;
  };

  KernelFunction(llvm::Module& module, bool checks);

  [[nodiscard]] llvm::IRBuilder<>& ir() { return m_ir; }
  [[nodiscard]] llvm::Module& module() const { return *m_function->getParent(); }
  [[nodiscard]] llvm::Value* task() const { return m_function->getArg(1); }
  [[nodiscard]] llvm::Value* integer(std::int64_t value) { return m_ir.getInt64(value); }
  llvm::Value* least(llvm::Value* value, std::int64_t limit) {
    return m_ir.CreateBinaryIntrinsic(llvm::Intrinsic::smin, value, integer(limit));
  }
  /// `element`, or a vector of them for more than one lane.
  static llvm::Type* widened(llvm::Type* element, std::int64_t lanes);

  /// Adds an argument.
  Memory operand(const Argument& argument);
  /// A part of the thread's scratch memory.
  Memory scratch(std::int64_t offset, std::int64_t bytes);
  /// A variable on the stack; LLVM keeps it in registers where it can.
  llvm::AllocaInst* variable(llvm::Type* type);

  /// Has this many bytes fetched into L2.
  void prefetch(llvm::Value* pointer, std::int64_t bytes);

  /// for (counter = begin; counter < end; counter += step)
  void loop(llvm::Value* begin, llvm::Value* end, std::int64_t step, const LoopBody& body);
  void loop(std::int64_t count, const LoopBody& body) { loop(integer(0), integer(count), 1, body); }
  void when(llvm::Value* condition, const Block& then, const Block& otherwise = {});
  /// Reports a fault and leaves the task, if the condition holds.
  void failWhen(llvm::Value* condition, Fault::Kind kind, llvm::Value* index, std::int64_t limit);
  /// With checks on, fails unless `bytes` at each active lane of `pointers` lie in the memory. `mask` may be null.
  void checkAccess(const Memory& memory, llvm::Value* pointers, std::int64_t bytes, llvm::Value* mask = nullptr);
  [[nodiscard]] bool checks() const { return m_checks; }

  /// Ends the function, and returns its arguments.
  std::vector<Argument> finish();

 private:
  llvm::BasicBlock* newBlock(const char* name);

  bool m_checks;
  llvm::Function* m_function;
  llvm::IRBuilder<> m_ir;
  llvm::IRBuilder<> m_entry;  ///< for what must come before all loops
  std::vector<Argument> m_arguments;
};

}  // namespace fusescope::cpu
