// The Emitter's loads and stores: one instruction where the lanes lie side by side, a gather or scatter where not.
#include "backends/cpu/codegen/emitter.h"

namespace fusescope::cpu {

using llvm::Value;

const Emitter::Storage& Emitter::storageOf(StageId stage, const kernel::Point& point) {
  const auto [entry, isNew] = m_storage.try_emplace(stage);
  if (isNew) {
    const Extents& strides = m_schedule.placements[stage].strides;
    const std::int64_t offset = offsetOf(point, strides).constant();
    entry->second = {m_function.operand({.stage = stage, .offset = offset}), strides, offset, false};
  }
  return entry->second;
}

kernel::Index Emitter::addressOf(StageId stage, const kernel::Point& point) {
  const Storage& storage = storageOf(stage, point);
  return offsetOf(point, storage.strides) - storage.offset;
}

Value* Emitter::pointersTo(StageId stage, const kernel::Point& point, Scope& scope) {
  llvm::Type* element = m_arithmetic.memoryType(m_schedule.program.stages[stage].type);
  return m_ir.CreateGEP(element, storageOf(stage, point).memory.data, emit(addressOf(stage, point), scope));
}

Value* Emitter::pointerTo(StageId stage, const kernel::Point& point, const Scope& scope) {
  Scope firstLane = scope;
  firstLane.vectorVariable = none;
  firstLane.lanes = 1;
  firstLane.mask = nullptr;
  return pointersTo(stage, point, firstLane);
}

Value* Emitter::emitLoad(const kernel::Expr& load, Scope& scope) {
  if (const auto held = scope.registers.find(load->stage); held != scope.registers.end()) return held->second;
  const Storage& storage = storageOf(load->stage, load->indices);
  const auto stride = addressOf(load->stage, load->indices).strideOf(scope.vectorVariable);
  const std::int64_t bytes = byteSize(load->type);
  const llvm::Align alignment(bytes);
  Value* mask = stride == 0 ? nullptr : scope.mask;
  llvm::Type* type = KernelFunction::widened(m_arithmetic.memoryType(load->type), stride == 0 ? 1 : scope.lanes);
  if (m_function.checks())
    m_function.checkAccess(storage.memory, pointersTo(load->stage, load->indices, scope), bytes, mask);

  Value* zeros = llvm::Constant::getNullValue(type);
  Value* stored = nullptr;
  if (stride != 0 && stride != 1) {
    Value* pointers = spread(pointersTo(load->stage, load->indices, scope), scope.lanes);
    stored = m_ir.CreateMaskedGather(type, pointers, alignment, mask, zeros);
  } else if (Value* pointer = pointerTo(load->stage, load->indices, scope); mask) {
    stored = m_ir.CreateMaskedLoad(type, pointer, alignment, mask, zeros);
  } else {
    llvm::LoadInst* plain = m_ir.CreateAlignedLoad(type, pointer, alignment);
    if (!storage.changes)
      plain->setMetadata(llvm::LLVMContext::MD_invariant_load, llvm::MDNode::get(m_ir.getContext(), {}));
    stored = plain;
  }
  return m_arithmetic.fromMemory(load->type, stored);
}

void Emitter::store(StageId stage, const kernel::Point& point, Value* value, Scope& scope) {
  const ElementType type = m_schedule.program.stages[stage].type;
  const llvm::Align alignment(byteSize(type));
  Value* stored = m_arithmetic.toMemory(type, spread(value, scope.lanes));
  if (m_function.checks()) {
    m_function.checkAccess(storageOf(stage, point).memory, pointersTo(stage, point, scope), byteSize(type));
  }
  if (scope.lanes == 1 || addressOf(stage, point).strideOf(scope.vectorVariable) == 1) {
    m_ir.CreateAlignedStore(stored, pointerTo(stage, point, scope), alignment);
  } else {
    m_ir.CreateMaskedScatter(stored, pointersTo(stage, point, scope), alignment);
  }
}

}  // namespace fusescope::cpu
