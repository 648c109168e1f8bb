#pragma once

#include <llvm/IR/IRBuilder.h>

#include <string>

#include "backends/cpu/codegen/machine_code.h"
#include "optimizer/plan.h"
#include "optimizer/schedule.h"

namespace fusescope::cpu {

/// A contraction's one step of arithmetic, which is all that differs between its types and between processors. Each
/// lane has a word of either operand, multiplies their elements, and adds the products to its sum.
class Products {
 public:
  Products(llvm::IRBuilder<>& ir, const Plan& plan, const Contraction& work, const Processor& processor);

  /// All are vectors of the sum's type.
  [[nodiscard]] llvm::Value* addedTo(llvm::Value* sums, llvm::Value* left, llvm::Value* right) const;
  /// LLVM reorders plain additions of integers until all of their terms are in registers at once, so a loop of such
  /// steps must not be unrolled.
  [[nodiscard]] bool mayBeUnrolled() const { return m_way == Way::Floats || m_way == Way::Instruction; }

 private:
  enum class Way : std::uint8_t {
    Floats,
    Instruction,   ///< vpdpbusd, sdot or vdpbf16ps
    NarrowPairs,   ///< vpmaddubsw, on weights so small that no pair of products saturates its 16 bits
    WidenedPairs,  ///< vpmaddwd, on the even bytes and on the odd ones
    Plain,         ///< element by element
  };

  void chooseForBytes(const Plan& plan, const Contraction& work, const Processor& processor);
  [[nodiscard]] llvm::Value* call(const std::string& intrinsic, std::vector<llvm::Value*> arguments) const;
  llvm::Value* widenedPairs(llvm::Value* left, llvm::Value* right) const;
  llvm::Value* plainly(llvm::Value* sums, llvm::Value* left, llvm::Value* right) const;

  llvm::IRBuilder<>& m_ir;
  ElementType m_left;
  Way m_way = Way::Plain;
  std::string m_instruction;
  std::string m_pairsOfHalves;  ///< vpmaddwd
};

}  // namespace fusescope::cpu
