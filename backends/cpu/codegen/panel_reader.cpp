#include "backends/cpu/codegen/panel_reader.h"

#include <ranges>

#include "backends/cpu/codegen/turning.h"
#include "model/kernel/traversal.h"

namespace fusescope::cpu {

using llvm::Value;

void forWidthOfPanel(KernelFunction& function, const Contraction& work, Value* firstColumn,
                     const std::function<void(std::int64_t)>& body) {
  const std::int64_t rest = work.column.extent % work.tileColumns;
  Value* isFull = function.ir().getInt1(rest == 0);
  if (rest != 0 && work.panels() > 1)
    isFull = function.ir().CreateICmpSLT(firstColumn, function.integer(work.column.extent - rest));
  function.when(isFull, [&] { body(work.tileColumns); }, [&] { body(rest); });
}

PanelReader::PanelReader(Emitter& emitter, const Contraction& work)
    : m_emitter(emitter),
      m_function(emitter.function()),
      m_ir(m_function.ir()),
      m_arithmetic(m_ir),
      m_work(work),
      m_layout(work),
      m_packed(work.packedAhead ? m_function.operand({.kind = Argument::Kind::Panels}) : KernelFunction::Memory()),
      m_scratch(m_function.scratch(0, m_layout.scratchBytes)),
      m_ahead(m_function) {}

void PanelReader::open(Value* panel, const Scope& scope) {
  const auto times = [&](Value* value, std::int64_t factor) { return m_ir.CreateNSWMul(value, m_ir.getInt64(factor)); };
  m_column = times(panel, m_work.tileColumns);
  if (!m_work.packedAhead) {
    if (m_layout.pieceAxes == 0) fillPiece(scope);
    return;
  }
  Value* number = m_ir.CreateAdd(times(scope.variables.at(m_work.batch.id), m_work.panels()), panel);
  m_panel = m_ir.CreatePtrAdd(m_packed.data, times(number, m_layout.packedBytes));
  m_function.checkAccess(m_packed, m_panel, m_layout.packedBytes);
  m_ahead.moveTo(m_ir.CreatePtrAdd(m_panel, m_function.integer(m_layout.packedBytes)));
  if (m_layout.scratchBytes > 0) unpack(scope);
}

void PanelReader::fillPiece(const Scope& scope) {
  if (liesAlongDepth()) {
    fillByTransposing(scope);
  } else {
    fill(scope);
  }
}

std::span<const kernel::Variable> PanelReader::tapsOfPiece() const {
  return std::span(m_work.depth).first(m_work.depth.size() - 1).subspan(m_layout.pieceAxes);
}

Value* PanelReader::pointerTo(const dfp::Panel::Part& part, Scope step) {
  return m_ir.CreatePtrAdd(&part == &m_layout.inScratch ? m_scratch.data : m_panel, m_emitter.emit(part.place, step));
}

/// The vector that starts at a column of the panel.
Value* PanelReader::read(const dfp::Panel::Part& part, ElementType type, const Scope& step, std::int64_t column) {
  Value* pointer = m_ir.CreatePtrAdd(pointerTo(part, step), m_function.integer(byteSize(type, column)));
  llvm::Type* stored = KernelFunction::widened(m_arithmetic.memoryType(type), m_emitter.vectorLanes());
  return m_arithmetic.fromMemory(type, m_ir.CreateAlignedLoad(stored, pointer, llvm::Align(byteSize(type))));
}

Value* PanelReader::unpacked(const Scope& step, std::int64_t column) {
  if (m_work.right->op == kernel::Op::Load) return read(m_layout.parts[0], m_work.sumType(), step, column);
  Value* first = m_ir.CreateNSWAdd(m_column, m_function.integer(column));
  Scope lanes = step.with(m_work.column.id, first, m_emitter.vectorLanes());
  for (const kernel::Expr& load : loadsOf(m_work.right))
    lanes.known[load.identity()] = read(*m_layout.find(load), load->type, step, column);
  return m_emitter.emitWide(m_work.right, lanes);
}

void PanelReader::unpack(const Scope& scope) {
  const std::int64_t wordBytes = byteSize(m_work.sumType());
  m_emitter.loops(m_work.depth, scope, [&](const Scope& step) {
    for (std::int64_t column = 0; column < m_work.tileColumns; column += m_emitter.vectorLanes()) {
      Value* destination =
          m_ir.CreatePtrAdd(pointerTo(m_layout.inScratch, step), m_function.integer(column * wordBytes));
      m_ir.CreateAlignedStore(unpacked(step, column), destination, llvm::Align(wordBytes));
    }
  });
}

void PanelReader::fill(const Scope& scope) {
  const kernel::Variable run = m_work.depth.back();
  const llvm::Align word(byteSize(m_work.sumType()));
  forItsWidth([&](std::int64_t width) {
    m_emitter.loops(tapsOfPiece(), scope, [&](const Scope& tap) {
      m_function.loop(m_function.integer(0), m_function.integer(run.extent), m_work.group(), [&](Value* first) {
        Value* words = wordsAt(tap, first, width);
        Value* destination = pointerTo(m_layout.inScratch, tap.with(run.id, first));
        if (width < m_work.tileColumns)
          m_ir.CreateMemSet(destination, m_ir.getInt8(0), m_work.tileColumns * word.value(), word);
        m_ir.CreateAlignedStore(words, destination, word);
      });
    });
  });
}

bool PanelReader::liesAlongDepth() const {
  const kernel::Variable run = m_work.depth.back();
  return m_work.right->op == kernel::Op::Load && m_work.group() == 1 && run.extent % m_emitter.vectorLanes() == 0 &&
         m_emitter.schedule().addressOf(m_work.right).strideOf(run.id) == 1;
}

// An attention's keys lie so, and gathering them would take as long as multiplying them. Columns past the end repeat
// the last.
void PanelReader::fillByTransposing(const Scope& scope) {
  const kernel::Variable run = m_work.depth.back();
  const std::int64_t lanes = m_emitter.vectorLanes();
  const std::int64_t wordBytes = byteSize(m_work.sumType());
  const auto number = [&](std::int64_t value) { return m_function.integer(value); };
  const auto fillSquare = [&](const Scope& tap, Value* first, Value* column) {
    std::vector<Value*> vectors;
    for (std::int64_t lane = 0; lane < lanes; ++lane) {
      Value* source = m_ir.CreateNSWAdd(m_ir.CreateNSWAdd(m_column, column), number(lane));
      if (m_work.column.extent % m_work.tileColumns != 0) source = m_function.least(source, m_work.column.extent - 1);
      Scope along = tap.with(m_work.column.id, source).with(run.id, first, lanes);
      vectors.push_back(m_emitter.emitWide(m_work.right, along));
    }
    for (const auto& [step, vector] : std::views::enumerate(transposed(m_ir, vectors))) {
      Value* row = pointerTo(m_layout.inScratch, tap.with(run.id, m_ir.CreateNSWAdd(first, number(step))));
      m_ir.CreateAlignedStore(vector, m_ir.CreatePtrAdd(row, m_ir.CreateNSWMul(column, number(wordBytes))),
                              llvm::Align(wordBytes));
    }
  };
  m_emitter.loops(tapsOfPiece(), scope, [&](const Scope& tap) {
    m_function.loop(number(0), number(m_work.tileColumns), lanes, [&](Value* column) {
      m_function.loop(number(0), number(run.extent), lanes, [&](Value* first) { fillSquare(tap, first, column); });
    });
  });
}

/// Each column's word, which starts at `first` on the last of the depth.
Value* PanelReader::wordsAt(const Scope& tap, Value* first, std::int64_t width) {
  const kernel::Variable run = m_work.depth.back();
  const auto elementsAt = [&](Value* place) {
    Scope lanes = tap.with(run.id, place).with(m_work.column.id, m_column, width);
    return m_arithmetic.toMemory(m_work.right->type, m_emitter.emitWide(m_work.right, lanes));
  };
  if (m_work.group() == 1) return elementsAt(first);
  llvm::Type* type = KernelFunction::widened(m_ir.getInt32Ty(), width);
  Value* zeros = llvm::Constant::getNullValue(type);
  Value* words = zeros;
  for (std::int64_t inWord = 0; inWord < m_work.group(); ++inWord) {
    Value* place = m_ir.CreateNSWAdd(first, m_function.integer(inWord));
    Value* isThere = m_ir.getTrue();
    if (run.extent % m_work.group() != 0) isThere = m_ir.CreateICmpSLT(place, m_function.integer(run.extent));
    Value* elements = m_ir.CreateZExt(elementsAt(m_ir.CreateSelect(isThere, place, first)), type);
    Value* shifted = m_ir.CreateShl(elements, 8 * byteSize(m_work.right->type, inWord));
    words = m_ir.CreateOr(words, m_ir.CreateSelect(isThere, shifted, zeros));
  }
  return words;
}

std::vector<Value*> PanelReader::vectorsAt(const Scope& step) {
  std::vector<Value*> vectors;
  for (std::int64_t column = 0; column < m_work.tileColumns; column += m_emitter.vectorLanes()) {
    vectors.push_back(m_layout.scratchBytes > 0 ? read(m_layout.inScratch, m_work.sumType(), step, column)
                                                : unpacked(step, column));
  }
  return vectors;
}

void PanelReader::prefetch(std::int64_t steps) {
  if (!m_work.prefetches) return;
  m_ahead.advance(kernel::ceilDiv(steps * m_layout.packedBytes, m_layout.steps * (m_work.blockRows / m_work.tileRows)));
}

}  // namespace fusescope::cpu
