#include "backends/cpu/codegen/register_tile.h"

#include <algorithm>
#include <ranges>

namespace fusescope::cpu {

using llvm::Value;

RegisterTile::RegisterTile(Emitter& emitter, const Contraction& work, const Products& products)
    : m_function(emitter.function()),
      m_ir(m_function.ir()),
      m_work(work),
      m_products(products),
      m_vector(KernelFunction::widened(Arithmetic(m_ir).memoryType(work.sumType()), emitter.vectorLanes())),
      m_sums(work.tileRows * work.tileColumns / emitter.vectorLanes()) {
  std::ranges::generate(m_sums, [&] { return m_function.variable(m_vector); });
}

void RegisterTile::clear() {
  for (llvm::AllocaInst* sums : m_sums) m_ir.CreateStore(llvm::Constant::getNullValue(m_vector), sums);
}

void RegisterTile::multiplyAdd(const std::function<Value*(std::int64_t)>& left, std::span<Value* const> weights) {
  for (const auto& [row, sumsOfRow] : m_sums | std::views::chunk(weights.size()) | std::views::enumerate) {
    Value* element = m_ir.CreateAlignedLoad(word(), left(row), llvm::Align(byteSize(m_work.left->type)));
    Value* factor = m_ir.CreateVectorSplat(lanesOf(weights[0]), element);
    for (const auto& [vector, sums] : std::views::zip(weights, sumsOfRow))
      m_ir.CreateStore(m_products.addedTo(m_ir.CreateLoad(m_vector, sums), factor, vector), sums);
  }
}

Value* RegisterTile::sumsAt(std::int64_t row, std::int64_t column) {
  const auto lanes = llvm::cast<llvm::FixedVectorType>(m_vector)->getNumElements();
  return m_ir.CreateLoad(m_vector, m_sums[((row * m_work.tileColumns) + column) / lanes]);
}

void RegisterTile::storeTo(Value* pointer) {
  for (const auto& [place, sums] : std::views::enumerate(m_sums))
    m_ir.CreateStore(m_ir.CreateLoad(m_vector, sums), m_ir.CreateGEP(m_vector, pointer, m_function.integer(place)));
}

void RegisterTile::loadFrom(Value* pointer) {
  for (const auto& [place, sums] : std::views::enumerate(m_sums))
    m_ir.CreateStore(m_ir.CreateLoad(m_vector, m_ir.CreateGEP(m_vector, pointer, m_function.integer(place))), sums);
}

void RegisterTile::alongRun(std::int64_t length, const std::function<void(std::int64_t)>& prefetch,
                            const KernelFunction::LoopBody& step) {
  constexpr std::int64_t unrolledSteps = 4;
  constexpr std::int64_t longestUnrolledRun = 7;
  const std::int64_t group = m_work.group();
  const auto steps = [&](Value* first, std::int64_t count) {
    prefetch(count);
    for (std::int64_t word = 0; word < count; ++word) step(m_ir.CreateNSWAdd(first, m_function.integer(word * group)));
  };
  const std::int64_t words = kernel::ceilDiv(length, group);
  const std::int64_t unrolled = !m_products.mayBeUnrolled() ? 1 : words <= longestUnrolledRun ? words : unrolledSteps;
  const std::int64_t whole = words / unrolled * unrolled;
  m_function.loop(m_function.integer(0), m_function.integer(whole * group), unrolled * group,
                  [&](Value* first) { steps(first, unrolled); });
  if (whole < words) steps(m_function.integer(whole * group), words - whole);
}

Prefetcher::Prefetcher(KernelFunction& function)
    : m_function(function), m_ahead(function.variable(function.ir().getPtrTy())) {}

void Prefetcher::advance(std::int64_t bytes) {
  llvm::IRBuilder<>& ir = m_function.ir();
  Value* ahead = ir.CreateLoad(ir.getPtrTy(), m_ahead);
  m_function.prefetch(ahead, bytes);
  moveTo(ir.CreatePtrAdd(ahead, m_function.integer(bytes)));
}

}  // namespace fusescope::cpu
