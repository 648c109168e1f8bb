// A task walks its panels of the right operand, and for each its rows of the left, a register tile at a time:
//
//   sums[r] += broadcast(left[row + r, k]) * panel[k]     for each k of the depth
//
// Rows are read where they lie, through a pointer each, which points at zeros where a window hangs over the edge.
#include <algorithm>
#include <ranges>

#include "backends/cpu/codegen/emitter.h"
#include "model/kernel/traversal.h"

namespace fusescope::cpu {
namespace {

using kernel::Variable;
using llvm::Value;

constexpr std::int64_t sumBytes = sizeof(float);
constexpr std::int64_t unrolledSteps = 4;
constexpr std::int64_t longestUnrolledRun = 7;

class ContractionLoops {
 public:
  ContractionLoops(Emitter& emitter, const Contraction& work, StageId result)
      : m_emitter(emitter),
        m_function(emitter.function()),
        m_ir(m_function.ir()),
        m_work(work),
        m_result(result),
        m_isGuarded(work.left->op == kernel::Op::Guard),
        m_left(m_isGuarded ? work.left->operands[0] : work.left),
        m_vector(KernelFunction::widened(m_ir.getFloatTy(), emitter.vectorLanes())),
        m_panelBytes(work.depthSize() * work.tileColumns * sumBytes),
        m_panels(work.packedAhead ? m_function.operand({.kind = Argument::Kind::Panels})
                                  : m_function.scratch(0, m_panelBytes)),
        m_cursor(m_function.variable(m_ir.getPtrTy())),
        m_ahead(m_function.variable(m_ir.getPtrTy())),
        m_tile(m_function.variable(llvm::ArrayType::get(m_ir.getFloatTy(), work.tileRows * work.tileColumns))) {
    m_sums.resize(work.tileRows * work.tileColumns / emitter.vectorLanes());
    std::ranges::generate(m_sums, [&] { return m_function.variable(m_vector); });
    if (!m_isGuarded) return;
    auto* type = llvm::ArrayType::get(m_ir.getFloatTy(), work.depth.back().extent);
    m_zeros = new llvm::GlobalVariable(m_function.module(), type, true,
                                       llvm::GlobalValue::PrivateLinkage,  // the module owns it
                                       llvm::Constant::getNullValue(type), "zeros");
  }

  void emit() {
    Value* rest = m_ir.CreateUDiv(m_function.task(), number(m_work.panelBlocks()));
    Value* firstPanel = times(m_ir.CreateURem(m_function.task(), number(m_work.panelBlocks())), m_work.blockPanels);
    Value* firstRow = times(m_ir.CreateURem(rest, number(m_work.rowBlocks())), m_work.blockRows);
    Value* batch = m_work.batch.extent == 1 ? number(0) : m_ir.CreateUDiv(rest, number(m_work.rowBlocks()));
    const Scope scope = Scope().with(m_work.batch.id, batch);

    m_function.loop(firstPanel, endOf(firstPanel, m_work.blockPanels, m_work.panels()), 1, [&](Value* panel) {
      Value* column = times(panel, m_work.tileColumns);
      Value* weights = m_panels.data;
      if (m_work.packedAhead) {
        weights = m_ir.CreatePtrAdd(weights, times(m_ir.CreateAdd(times(batch, m_work.panels()), panel), m_panelBytes));
      } else {
        packPanel(column, scope);
      }
      m_function.checkAccess(m_panels, weights, m_panelBytes);
      m_ir.CreateStore(m_ir.CreatePtrAdd(weights, number(m_panelBytes)), m_ahead);
      m_function.loop(firstRow, endOf(firstRow, m_work.blockRows, m_work.row.extent), m_work.tileRows, [&](Value* row) {
        sumTile(row, weights, scope);
        finishTile(row, column, scope);
      });
    });
  }

 private:
  Value* number(std::int64_t value) { return m_function.integer(value); }
  Value* times(Value* value, std::int64_t factor) { return m_ir.CreateNSWMul(value, number(factor)); }
  Value* least(Value* value, std::int64_t limit) {
    return m_ir.CreateBinaryIntrinsic(llvm::Intrinsic::smin, value, number(limit));
  }
  Value* endOf(Value* first, std::int64_t count, std::int64_t limit) {
    return least(m_ir.CreateNSWAdd(first, number(count)), limit);
  }

  void forEach(std::span<const Variable> variables, const Scope& scope, const std::function<void(const Scope&)>& body) {
    if (variables.empty()) {
      body(scope);
      return;
    }
    m_function.loop(variables[0].extent,
                    [&](Value* counter) { forEach(variables.subspan(1), scope.with(variables[0].id, counter), body); });
  }

  /// Emits `body` for a full panel, and again for a narrower last one.
  void forPanelWidth(Value* column, const std::function<void(std::int64_t)>& body) {
    const std::int64_t rest = m_work.column.extent % m_work.tileColumns;
    Value* isFull = m_ir.getInt1(rest == 0);
    if (rest != 0 && m_work.panels() > 1) isFull = m_ir.CreateICmpSLT(column, number(m_work.column.extent - rest));
    m_function.when(isFull, [&] { body(m_work.tileColumns); }, [&] { body(rest); });
  }

  /// The panel's next row.
  Value* advance() {
    Value* cursor = m_ir.CreateLoad(m_ir.getPtrTy(), m_cursor);
    m_ir.CreateStore(m_ir.CreatePtrAdd(cursor, number(m_work.tileColumns * sumBytes)), m_cursor);
    return cursor;
  }

  void packPanel(Value* column, const Scope& scope) {
    m_ir.CreateStore(m_panels.data, m_cursor);
    forPanelWidth(column, [&](std::int64_t width) {
      forEach(m_work.depth, scope, [&](const Scope& step) {
        Scope lanes = step.with(m_work.column.id, column, width);
        Value* values = m_emitter.emitWide(m_work.right, lanes);
        Value* destination = advance();
        if (width < m_work.tileColumns) {
          m_ir.CreateMemSet(destination, m_ir.getInt8(0), m_work.tileColumns * sumBytes, llvm::Align(sumBytes));
        }
        m_ir.CreateAlignedStore(values, destination, llvm::Align(sumBytes));
      });
    });
  }

  void sumTile(Value* firstRow, Value* weights, const Scope& scope) {
    m_ir.CreateStore(weights, m_cursor);
    for (llvm::AllocaInst* sums : m_sums) m_ir.CreateStore(llvm::Constant::getNullValue(m_vector), sums);
    // Rows past the end repeat the last, and are not stored.
    std::vector<Value*> rows;
    while (std::ssize(rows) < m_work.tileRows) rows.push_back(endOf(firstRow, std::ssize(rows), m_work.row.extent - 1));
    // The pointers are found again for each tap that is tested for padding, and otherwise once.
    const std::span<const Variable> depth = m_work.depth;
    const std::size_t tested = m_isGuarded ? depth.size() - 1 : 0;
    forEach(depth.first(tested), scope, [&](const Scope& tap) {
      Scope start = tap;
      for (const Variable variable : depth.subspan(tested)) start.variables[variable.id] = number(0);
      std::vector<Value*> pointers;
      pointers.reserve(rows.size());
      for (Value* row : rows) pointers.push_back(rowPointer(start.with(m_work.row.id, row)));
      sumAlong(depth.subspan(tested), pointers, number(0));
    });
  }

  Value* rowPointer(Scope scope) {
    Value* pointer = m_emitter.pointerTo(m_left->stage, m_left->indices, scope);
    return m_isGuarded ? m_ir.CreateSelect(m_emitter.emitInside(m_work.left, scope), pointer, m_zeros) : pointer;
  }

  void sumAlong(std::span<const Variable> variables, const std::vector<Value*>& rows, Value* offset) {
    const Variable variable = variables.front();
    const std::int64_t stride = m_emitter.schedule().addressOf(m_left).strideOf(variable.id).value_or(0);
    const auto offsetAt = [&](Value* counter) { return m_ir.CreateNSWAdd(offset, times(counter, stride)); };
    if (variables.size() > 1) {
      m_function.loop(variable.extent,
                      [&](Value* counter) { sumAlong(variables.subspan(1), rows, offsetAt(counter)); });
      return;
    }
    const auto steps = [&](Value* first, std::int64_t count) {
      prefetch(count);
      for (std::int64_t step = 0; step < count; ++step)
        multiplyAdd(rows, offsetAt(m_ir.CreateNSWAdd(first, number(step))));
    };
    const std::int64_t unrolled = variable.extent <= longestUnrolledRun ? variable.extent : unrolledSteps;
    const std::int64_t whole = variable.extent / unrolled * unrolled;
    m_function.loop(number(0), number(whole), unrolled, [&](Value* first) { steps(first, unrolled); });
    if (whole < variable.extent) steps(number(whole), variable.extent - whole);
  }

  /// Moves through the next panel at the pace that reaches its end together with this one's last tile.
  void prefetch(std::int64_t steps) {
    if (!m_work.prefetches) return;
    constexpr int intoL2 = 2;
    const std::int64_t bytes =
        kernel::ceilDiv(steps * m_work.tileColumns * sumBytes, m_work.blockRows / m_work.tileRows);
    Value* ahead = m_ir.CreateLoad(m_ir.getPtrTy(), m_ahead);
    for (std::int64_t line = 0; line < bytes; line += memoryAlignment) {
      m_ir.CreateIntrinsic(
          llvm::Intrinsic::prefetch, {m_ir.getPtrTy()},
          {m_ir.CreatePtrAdd(ahead, number(line)), m_ir.getInt32(0), m_ir.getInt32(intoL2), m_ir.getInt32(1)});
    }
    m_ir.CreateStore(m_ir.CreatePtrAdd(ahead, number(bytes)), m_ahead);
  }

  void multiplyAdd(const std::vector<Value*>& rows, Value* offset) {
    Value* panelRow = advance();
    std::vector<Value*> weights(m_sums.size() / rows.size());
    for (auto&& [place, vector] : std::views::enumerate(weights)) {
      vector =
          m_ir.CreateAlignedLoad(m_vector, m_ir.CreateGEP(m_vector, panelRow, number(place)), llvm::Align(sumBytes));
    }
    for (const auto& [row, sumsOfRow] : std::views::zip(rows, m_sums | std::views::chunk(weights.size()))) {
      Value* pointer = m_ir.CreateGEP(m_ir.getFloatTy(), row, offset);
      if (m_function.checks()) {
        m_function.checkAccess(m_emitter.storageOf(m_left->stage, m_left->indices).memory, pointer, sumBytes,
                               m_isGuarded ? m_ir.CreateICmpNE(row, m_zeros) : nullptr);
      }
      Value* factor = m_ir.CreateVectorSplat(m_emitter.vectorLanes(), m_ir.CreateLoad(m_ir.getFloatTy(), pointer));
      for (const auto& [vector, sums] : std::views::zip(weights, sumsOfRow)) {
        Value* before = m_ir.CreateLoad(m_vector, sums);
        m_ir.CreateStore(m_ir.CreateIntrinsic(m_vector, llvm::Intrinsic::fmuladd, {factor, vector, before}), sums);
      }
    }
  }

  /// Runs the epilogue a row at a time, from a copy of the sums, so that its code exists once and has the registers.
  void finishTile(Value* firstRow, Value* column, const Scope& scope) {
    const auto rowOfTile = [&](Value* row) {
      return m_ir.CreatePtrAdd(m_tile, times(row, m_work.tileColumns * sumBytes));
    };
    for (const auto& [place, sums] : std::views::enumerate(m_sums)) {
      m_ir.CreateStore(m_ir.CreateLoad(m_vector, sums), m_ir.CreateGEP(m_vector, m_tile, number(place)));
    }
    Value* rows = least(m_ir.CreateNSWSub(number(m_work.row.extent), firstRow), m_work.tileRows);
    forPanelWidth(column, [&](std::int64_t width) {
      m_function.loop(number(0), rows, 1, [&](Value* row) {
        Scope lanes = scope.with(m_work.row.id, m_ir.CreateNSWAdd(firstRow, row)).with(m_work.column.id, column, width);
        llvm::Type* type = KernelFunction::widened(m_ir.getFloatTy(), width);
        lanes.registers[m_work.product] = m_ir.CreateAlignedLoad(type, rowOfTile(row), llvm::Align(sumBytes));
        m_emitter.store(m_result, m_work.destination, m_emitter.emit(m_work.epilogue, lanes), lanes);
      });
    });
  }

  Emitter& m_emitter;
  KernelFunction& m_function;
  llvm::IRBuilder<>& m_ir;
  const Contraction& m_work;
  StageId m_result;
  bool m_isGuarded;
  kernel::Expr m_left;  ///< the Load
  llvm::Type* m_vector;
  std::int64_t m_panelBytes;
  KernelFunction::Memory m_panels;
  llvm::AllocaInst* m_cursor;  ///< into the panel
  llvm::AllocaInst* m_ahead;   ///< into the next panel
  llvm::AllocaInst* m_tile;
  std::vector<llvm::AllocaInst*> m_sums;  ///< the tile's registers, row by row
  Value* m_zeros = nullptr;
};

}  // namespace

void emitContraction(Emitter& emitter, const Contraction& work, StageId result) {
  ContractionLoops(emitter, work, result).emit();
}

}  // namespace fusescope::cpu
