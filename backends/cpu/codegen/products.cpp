#include "backends/cpu/codegen/products.h"

#include <algorithm>
#include <ranges>

#include "optimizer/dfp/widening.h"

namespace fusescope::cpu {
namespace {

using llvm::Value;

constexpr int wordBits = 32;

/// The two x86 instructions that multiply neighbours and add each pair, for a width of vector.
struct PairInstructions {
  int lanes = 0;
  std::string_view feature;
  std::string_view ofBytes;
  std::string_view ofHalves;
};
constexpr std::array pairInstructions{
    PairInstructions{4, "ssse3", "llvm.x86.ssse3.pmadd.ub.sw.128", "llvm.x86.sse2.pmadd.wd"},
    PairInstructions{8, "avx2", "llvm.x86.avx2.pmadd.ub.sw", "llvm.x86.avx2.pmadd.wd"},
    PairInstructions{16, "avx512bw", "llvm.x86.avx512.pmaddubs.w.512", "llvm.x86.avx512.pmaddw.d.512"}};

/// Whether two of the weights, each times 255, always add up to what 16 bits hold.
bool hasSevenBitWeights(const Schedule& schedule, const Contraction& work) {
  constexpr int largest = 64;
  if (!work.packedAhead) return false;
  const Tensor weights = schedule.program.stages[work.right->stage].constant.value_or(Tensor());
  return std::ranges::all_of(weights.as<std::int8_t>(), [](std::int8_t w) { return w >= -largest && w <= largest; });
}

}  // namespace

Products::Products(llvm::IRBuilder<>& ir, const Plan& plan, const Contraction& work, const Processor& processor)
    : m_ir(ir), m_left(work.left->type) {
  if (m_left == ElementType::Float32) {
    m_way = Way::Floats;
  } else if (dfp::isByte(m_left)) {
    chooseForBytes(plan, work, processor);
  } else if (m_left == ElementType::BFloat16 && processor.has("avx512bf16")) {
    m_way = Way::Instruction;
    m_instruction = formatted("llvm.x86.avx512bf16.dpbf16ps.{}", plan.target.vectorLanes * wordBits);
  }
}

void Products::chooseForBytes(const Plan& plan, const Contraction& work, const Processor& processor) {
  using enum Target::ByteProducts;
  const Target& target = plan.target;
  const int lanes = target.vectorLanes;
  if (target.byteProducts == UnsignedBySigned &&
      (processor.has("avx512vnni") || (lanes < 16 && processor.has("avxvnni")))) {
    m_way = Way::Instruction;
    m_instruction = formatted("llvm.x86.avx512.vpdpbusd.{}", lanes * wordBits);
  } else if (target.byteProducts == SignedBySigned && lanes == 4 && processor.has("dotprod")) {
    m_way = Way::Instruction;
    m_instruction = "llvm.aarch64.neon.sdot.v4i32.v16i8";
  } else if (target.byteProducts == Pairs) {
    const auto* pairs = std::ranges::find(pairInstructions, lanes, &PairInstructions::lanes);
    if (pairs == pairInstructions.end() || !processor.has(pairs->feature)) return;
    m_way = hasSevenBitWeights(*plan.schedule, work) ? Way::NarrowPairs : Way::WidenedPairs;
    m_instruction = pairs->ofBytes;
    m_pairsOfHalves = pairs->ofHalves;
  }
}

Value* Products::addedTo(Value* sums, Value* left, Value* right) const {
  switch (m_way) {
    case Way::Floats: return m_ir.CreateIntrinsic(sums->getType(), llvm::Intrinsic::fmuladd, {left, right, sums});
    case Way::Instruction: return call(m_instruction, {sums, left, right});
    case Way::NarrowPairs: {
      Value* pairs = call(m_instruction, {left, right});
      return m_ir.CreateAdd(sums, call(m_pairsOfHalves, {pairs, llvm::ConstantInt::get(pairs->getType(), 1)}));
    }
    case Way::WidenedPairs: return m_ir.CreateAdd(sums, widenedPairs(left, right));
    default: return plainly(sums, left, right);
  }
}

Value* Products::call(const std::string& intrinsic, std::vector<Value*> arguments) const {
  const llvm::Intrinsic::ID id = llvm::Intrinsic::lookupIntrinsicID(intrinsic);
  std::vector<llvm::Type*> types;
  if (llvm::Intrinsic::isOverloaded(id))  // sdot is, by its sums and its bytes
    types = {arguments[0]->getType(), llvm::FixedVectorType::get(m_ir.getInt8Ty(), 16)};
  llvm::Function* function = llvm::Intrinsic::getOrInsertDeclaration(m_ir.GetInsertBlock()->getModule(), id, types);
  for (auto&& [place, argument] : std::views::enumerate(arguments))
    argument = m_ir.CreateBitCast(argument, function->getArg(place)->getType());
  return m_ir.CreateCall(function, arguments);
}

Value* Products::widenedPairs(Value* left, Value* right) const {
  const unsigned lanes = llvm::cast<llvm::FixedVectorType>(left->getType())->getNumElements();
  llvm::Type* halves = llvm::FixedVectorType::get(m_ir.getInt16Ty(), 2 * lanes);
  left = m_ir.CreateBitCast(left, halves);
  right = m_ir.CreateBitCast(right, halves);
  Value* even = call(m_pairsOfHalves, {m_ir.CreateAnd(left, 0xff), m_ir.CreateAShr(m_ir.CreateShl(right, 8), 8)});
  return m_ir.CreateAdd(even, call(m_pairsOfHalves, {m_ir.CreateLShr(left, 8), m_ir.CreateAShr(right, 8)}));
}

Value* Products::plainly(Value* sums, Value* left, Value* right) const {
  const int bits = static_cast<int>(8 * byteSize(m_left));
  llvm::Type* words = sums->getType()->getWithNewType(m_ir.getInt32Ty());
  for (int above = 0; above < wordBits; above += bits) {
    const auto element = [&](Value* word, bool isSigned) {
      Value* top = m_ir.CreateShl(m_ir.CreateBitCast(word, words), above);
      if (isFloat(m_left)) return m_ir.CreateBitCast(m_ir.CreateAnd(top, 0xffff0000), sums->getType());
      return isSigned ? m_ir.CreateAShr(top, wordBits - bits) : m_ir.CreateLShr(top, wordBits - bits);
    };
    Value* a = element(left, isSignedInteger(m_left));
    Value* b = element(right, true);
    sums = isFloat(m_left) ? m_ir.CreateFAdd(sums, m_ir.CreateFMul(a, b)) : m_ir.CreateAdd(sums, m_ir.CreateMul(a, b));
  }
  return sums;
}

}  // namespace fusescope::cpu
