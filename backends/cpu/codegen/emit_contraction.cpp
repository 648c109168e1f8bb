// A task walks its panels of the right operand, and for each its rows of the left, a register tile at a time:
//
//   sums[r] += broadcast(left[row + r, k]) * panel[k]     for each word k of the depth
//
// A word is a float32, two bfloat16 or four bytes. Rows are read where they lie, through a pointer each, which points
// at padding where a window hangs over the edge.

#include "backends/cpu/codegen/panel_reader.h"
#include "backends/cpu/codegen/register_tile.h"
#include "model/kernel/traversal.h"
#include "optimizer/dfp/expressions.h"
#include "optimizer/dfp/tiling.h"

namespace fusescope::cpu {
namespace {

using kernel::Variable;
using llvm::Value;

constexpr std::int64_t sumBytes = sizeof(float);
constexpr std::int64_t smallestFarTensor = 512 << 10;
constexpr std::int64_t smallestTurnedResult = 32 << 10;
constexpr std::int64_t rowsAhead = 32;  ///< of such a result, two cache lines
constexpr std::int64_t mostShallowSteps = 128;
constexpr std::int64_t fewestRowsToUnroll = 128;
constexpr double longestUnrolledEpilogue = 10;

class ContractionLoops {
 public:
  ContractionLoops(Emitter& emitter, const Contraction& work, StageId result, const Products& products)
      : m_emitter(emitter),
        m_function(emitter.function()),
        m_ir(m_function.ir()),
        m_work(work),
        m_result(result),
        m_isGuarded(work.left->op == kernel::Op::Guard),
        m_left(m_isGuarded ? work.left->operands[0] : work.left),
        m_panels(emitter, work),
        m_sums(emitter, work, products),
        m_tile(m_function.variable(llvm::ArrayType::get(m_sums.word(), work.tileRows * work.tileColumns))) {}

  void emit() {
    Value* rest = m_ir.CreateUDiv(m_function.task(), number(m_work.panelBlocks()));
    Value* firstPanel = times(m_ir.CreateURem(m_function.task(), number(m_work.panelBlocks())), m_work.blockPanels);
    Value* innerCount = number(m_work.batchIsInner ? m_work.batch.extent : m_work.rowBlocks());
    Value* block = m_ir.CreateURem(rest, innerCount);
    Value* batch = m_work.batch.extent == 1 ? number(0) : m_ir.CreateUDiv(rest, innerCount);
    if (m_work.batchIsInner) std::swap(block, batch);
    Value* firstRow = times(block, m_work.blockRows);
    const Scope scope = Scope().with(m_work.batch.id, batch);
    if (m_isGuarded) m_padding = paddingRow();

    m_function.loop(firstPanel, endOf(firstPanel, m_work.blockPanels, m_work.panels()), 1, [&](Value* panel) {
      m_panels.open(panel, scope);
      if (m_panels.layout().pieceAxes > 0) sumInPieces(firstRow, scope);
      forTilesOfBlock(firstRow, [&](Value* row) {
        prefetchForEpilogue(row, scope);
        if (m_panels.layout().pieceAxes > 0) {
          m_sums.loadFrom(waitingSums(firstRow, row));
        } else {
          m_sums.clear();
          sumTile(row, scope);
        }
        finishTile(row, scope);
      });
    });
  }

 private:
  Value* number(std::int64_t value) { return m_function.integer(value); }
  Value* times(Value* value, std::int64_t factor) { return m_ir.CreateNSWMul(value, number(factor)); }
  Value* endOf(Value* first, std::int64_t count, std::int64_t limit) {
    return m_function.least(m_ir.CreateNSWAdd(first, number(count)), limit);
  }

  /// Rows past the end repeat the last.
  Value* rowAt(Value* firstRow, std::int64_t place) {
    if (m_work.row.extent % m_work.tileRows == 0) return m_ir.CreateNSWAdd(firstRow, number(place));
    return endOf(firstRow, place, m_work.row.extent - 1);
  }

  /// A run of zeros, or of the bytes' zero point.
  Value* paddingRow() {
    const kernel::Expr& padding = m_work.left->operands[1];
    auto* type = llvm::ArrayType::get(m_ir.getInt8Ty(), byteSize(padding->type, m_work.depth.back().extent));
    if (dfp::literalOf(padding) == 0) {
      return new llvm::GlobalVariable(m_function.module(), type, true,
                                      llvm::GlobalValue::PrivateLinkage,  // the module owns it
                                      llvm::Constant::getNullValue(type), "zeros");
    }
    Scope anywhere;
    Value* row = m_function.variable(type);
    m_ir.CreateMemSet(row, m_emitter.emit(padding, anywhere), type->getNumElements(), llvm::Align(memoryAlignment));
    return row;
  }

  void forTilesOfBlock(Value* firstRow, const KernelFunction::LoopBody& body) {
    m_function.loop(firstRow, endOf(firstRow, m_work.blockRows, m_work.row.extent), m_work.tileRows, body);
  }

  /// Where a tile's sums are between the pieces of a panel.
  Value* waitingSums(Value* firstRow, Value* row) {
    const std::int64_t rowBytes = m_work.tileColumns * sumBytes;
    Value* all = m_function.scratch(m_panels.layout().sumsOffset, m_work.blockRows * rowBytes).data;
    return m_ir.CreatePtrAdd(all, times(m_ir.CreateNSWSub(row, firstRow), rowBytes));
  }

  void sumInPieces(Value* firstRow, const Scope& scope) {
    m_ir.CreateMemSet(waitingSums(firstRow, firstRow), m_ir.getInt8(0),
                      m_work.blockRows * m_work.tileColumns * sumBytes, llvm::Align(sumBytes));
    m_emitter.loops(std::span(m_work.depth).first(m_panels.layout().pieceAxes), scope, [&](const Scope& piece) {
      m_panels.fillPiece(piece);
      forTilesOfBlock(firstRow, [&](Value* row) {
        m_sums.loadFrom(waitingSums(firstRow, row));
        sumTile(row, piece);
        m_sums.storeTo(waitingSums(firstRow, row));
      });
    });
  }

  /// Adds the products of the panel, or of its piece, to the sums.
  void sumTile(Value* firstRow, const Scope& scope) {
    std::vector<Value*> rows;
    while (std::ssize(rows) < m_work.tileRows) rows.push_back(rowAt(firstRow, std::ssize(rows)));
    // The pointers are found again for each tap that is tested for padding, and otherwise once.
    const std::span<const Variable> depth = std::span(m_work.depth).subspan(m_panels.layout().pieceAxes);
    const std::size_t tested = m_isGuarded ? depth.size() - 1 : 0;
    m_emitter.loops(depth.first(tested), scope, [&](const Scope& tap) {
      Scope start = tap;
      for (const Variable variable : depth.subspan(tested)) start.variables[variable.id] = number(0);
      std::vector<Value*> pointers;
      pointers.reserve(rows.size());
      for (Value* row : rows) pointers.push_back(rowPointer(start.with(m_work.row.id, row)));
      sumAlong(depth.subspan(tested), pointers, number(0), tap);
    });
  }

  Value* rowPointer(Scope scope) {
    Value* pointer = m_emitter.pointerTo(m_left->stage, m_left->indices, scope);
    return m_isGuarded ? m_ir.CreateSelect(m_emitter.emitInside(m_work.left, scope), pointer, m_padding) : pointer;
  }

  /// `offset` is from each row's pointer, in bytes.
  void sumAlong(std::span<const Variable> variables, const std::vector<Value*>& rows, Value* offset,
                const Scope& scope) {
    const Variable variable = variables.front();
    const std::int64_t stride =
        byteSize(m_left->type) * m_emitter.schedule().addressOf(m_left).strideOf(variable.id).value_or(0);
    const auto offsetAt = [&](Value* counter) { return m_ir.CreateNSWAdd(offset, times(counter, stride)); };
    if (variables.size() > 1) {
      m_function.loop(variable.extent, [&](Value* counter) {
        sumAlong(variables.subspan(1), rows, offsetAt(counter), scope.with(variable.id, counter));
      });
      return;
    }
    m_sums.alongRun(
        variable.extent, [&](std::int64_t steps) { m_panels.prefetch(steps); },
        [&](Value* counter) { multiplyAdd(rows, offsetAt(counter), scope.with(variable.id, counter)); });
  }

  void multiplyAdd(const std::vector<Value*>& rows, Value* offset, const Scope& step) {
    const auto left = [&](std::int64_t row) {
      Value* pointer = m_ir.CreatePtrAdd(rows[row], offset);
      if (m_function.checks()) {
        m_function.checkAccess(m_emitter.storageOf(m_left->stage, m_left->indices).memory, pointer, sumBytes,
                               m_isGuarded ? m_ir.CreateICmpNE(rows[row], m_padding) : nullptr);
      }
      return pointer;
    };
    m_sums.multiplyAdd(left, m_panels.vectorsAt(step));
  }

  /// While a tile is summed, the far tensors that its epilogue reads and writes are on their way.
  void prefetchForEpilogue(Value* firstRow, const Scope& scope) {
    const Schedule& schedule = m_emitter.schedule();
    std::vector<kernel::Expr> accesses = loadsOf(m_work.epilogue);
    accesses.push_back(schedule.program.load(m_result, m_work.destination));
    std::erase_if(accesses, [&](const kernel::Expr& load) {
      if (!schedule.isStored(load->stage)) return true;
      const Buffer& buffer = schedule.buffers[schedule.bufferOf(load->stage)];
      const kernel::Index address = schedule.addressOf(load);
      return buffer.home != Buffer::Home::Arena || buffer.bytes < smallestFarTensor || address.readsData() ||
             address.strideOf(m_work.column.id) != 1 || !address.uses(m_work.row.id);
    });
    if (accesses.empty()) return;
    m_function.loop(firstRow, endOf(firstRow, m_work.tileRows, m_work.row.extent), 1, [&](Value* row) {
      const Scope start = scope.with(m_work.row.id, row).with(m_work.column.id, m_panels.firstColumn());
      for (const kernel::Expr& load : accesses)
        m_function.prefetch(m_emitter.pointerTo(load->stage, load->indices, start),
                            byteSize(load->type, m_work.tileColumns));
    });
  }

  /// After few steps, the way through memory would be a good part of a tile's time.
  [[nodiscard]] bool finishesInRegisters() const {
    return m_work.depthSize() / m_work.group() <= mostShallowSteps && m_work.rows() >= fewestRowsToUnroll &&
           m_work.column.extent % m_work.tileColumns == 0 &&
           dfp::operationsOf(m_work.epilogue) <= longestUnrolledEpilogue &&
           resultAddress().strideOf(m_work.column.id) == 1;
  }

  void finishRows(Value* firstRow, std::int64_t begin, std::int64_t end, const Scope& scope) {
    const std::int64_t lanes = m_emitter.vectorLanes();
    for (std::int64_t row = begin; row < end; ++row) {
      const Scope ofRow = scope.with(m_work.row.id, m_ir.CreateNSWAdd(firstRow, number(row)));
      for (std::int64_t column = 0; column < m_work.tileColumns; column += lanes) {
        Scope vector = ofRow.with(m_work.column.id, m_ir.CreateNSWAdd(m_panels.firstColumn(), number(column)), lanes);
        vector.registers[m_work.product] = m_sums.sumsAt(row, column);
        m_emitter.store(m_result, m_work.destination, m_emitter.emit(m_work.epilogue, vector), vector);
      }
    }
  }

  /// No row is stored twice, as the result may lie over what the epilogue reads.
  void finishInRegisters(Value* firstRow, const Scope& scope) {
    const std::int64_t inLastTile = ((m_work.row.extent - 1) % m_work.tileRows) + 1;
    finishRows(firstRow, 0, inLastTile, scope);
    if (inLastTile == m_work.tileRows) return;
    m_function.when(m_ir.CreateICmpSLT(firstRow, number(m_work.row.extent - inLastTile)),
                    [&] { finishRows(firstRow, inLastTile, m_work.tileRows, scope); });
  }

  [[nodiscard]] kernel::Index resultAddress() const {
    return m_emitter.schedule().addressOf(m_emitter.schedule().program.load(m_result, m_work.destination));
  }

  /// Whether a large result lies along the rows, as a filter's gradient does. A row of a tile would then touch as many
  /// far cache lines as it has columns.
  [[nodiscard]] bool finishesByColumns() const {
    return resultAddress().strideOf(m_work.row.id) == 1 && m_work.tileRows > 1 &&
           m_work.row.extent >= m_work.tileRows && m_work.epilogue->op == kernel::Op::Load &&
           m_work.row.extent * m_work.column.extent * sumBytes >= smallestTurnedResult;
  }

  /// For a whole tile.
  void finishByColumns(Value* firstRow, const Scope& scope) {
    llvm::Type* type = KernelFunction::widened(m_sums.word(), m_work.tileRows);
    Value* columns =
        m_function.least(m_ir.CreateNSWSub(number(m_work.column.extent), m_panels.firstColumn()), m_work.tileColumns);
    m_function.loop(number(0), columns, 1, [&](Value* column) {
      Value* sums = llvm::PoisonValue::get(type);
      for (std::int64_t row = 0; row < m_work.tileRows; ++row) {
        Value* sum = m_ir.CreateGEP(m_sums.word(), m_tile, m_ir.CreateNSWAdd(column, number(row * m_work.tileColumns)));
        sums = m_ir.CreateInsertElement(sums, m_ir.CreateLoad(m_sums.word(), sum), row);
      }
      const Scope ofColumn = scope.with(m_work.column.id, m_ir.CreateNSWAdd(m_panels.firstColumn(), column));
      Scope ahead = ofColumn.with(m_work.row.id, endOf(firstRow, rowsAhead, m_work.row.extent - 1));
      m_function.prefetch(m_emitter.pointerTo(m_result, m_work.destination, ahead), sumBytes);
      Scope lanes = ofColumn.with(m_work.row.id, firstRow, m_work.tileRows);
      lanes.registers[m_work.product] = sums;
      m_emitter.store(m_result, m_work.destination, m_emitter.emit(m_work.epilogue, lanes), lanes);
    });
  }

  /// Otherwise the epilogue runs a row at a time, from a copy of the sums, so that its code exists once and has the
  /// registers.
  void finishTile(Value* firstRow, const Scope& scope) {
    if (finishesInRegisters()) {
      finishInRegisters(firstRow, scope);
      return;
    }
    m_sums.storeTo(m_tile);
    Value* rows = m_function.least(m_ir.CreateNSWSub(number(m_work.row.extent), firstRow), m_work.tileRows);
    if (!finishesByColumns()) {
      finishByRows(firstRow, rows, scope);
      return;
    }
    m_function.when(
        m_ir.CreateICmpEQ(rows, number(m_work.tileRows)), [&] { finishByColumns(firstRow, scope); },
        [&] { finishByRows(firstRow, rows, scope); });
  }

  void finishByRows(Value* firstRow, Value* rows, const Scope& scope) {
    m_panels.forItsWidth([&](std::int64_t width) {
      m_function.loop(number(0), rows, 1, [&](Value* row) {
        emitEpilogue(m_emitter, m_work, m_result, m_ir.CreatePtrAdd(m_tile, times(row, m_work.tileColumns * sumBytes)),
                     scope.with(m_work.row.id, m_ir.CreateNSWAdd(firstRow, row))
                         .with(m_work.column.id, m_panels.firstColumn(), width));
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
  PanelReader m_panels;
  RegisterTile m_sums;
  llvm::AllocaInst* m_tile;
  Value* m_padding = nullptr;
};

}  // namespace

void emitEpilogue(Emitter& emitter, const Contraction& work, StageId result, Value* sums, Scope lanes) {
  llvm::IRBuilder<>& ir = emitter.function().ir();
  llvm::Type* type = KernelFunction::widened(Arithmetic(ir).memoryType(work.sumType()), lanes.lanes);
  lanes.registers[work.product] = ir.CreateAlignedLoad(type, sums, llvm::Align(sumBytes));
  emitter.store(result, work.destination, emitter.emit(work.epilogue, lanes), lanes);
}

void emitContraction(Emitter& emitter, const Contraction& work, StageId result, const Products& products) {
  ContractionLoops(emitter, work, result, products).emit();
}

}  // namespace fusescope::cpu
