#include "backends/cpu/codegen/turning.h"

#include <llvm/Analysis/VectorUtils.h>

#include <ranges>

namespace fusescope::cpu {
namespace {

using llvm::Value;

/// Of a square whose side is a power of two. Each round interleaves the upper half of the rows with the lower.
std::vector<Value*> transposedSquare(llvm::IRBuilder<>& ir, std::vector<Value*> rows) {
  const auto side = static_cast<unsigned>(rows.size());
  const llvm::SmallVector<int, 16> interleaved = llvm::createInterleaveMask(side, 2);
  for (unsigned round = 1; round < side; round *= 2) {
    std::vector<Value*> next;
    for (unsigned row = 0; row < side / 2; ++row) {
      for (const auto half :
           {llvm::ArrayRef(interleaved).take_front(side), llvm::ArrayRef(interleaved).take_back(side)})
        next.push_back(ir.CreateShuffleVector(rows[row], rows[row + (side / 2)], half));
    }
    rows = std::move(next);
  }
  return rows;
}

}  // namespace

void emitTurnedSquare(Emitter& emitter, const LoopNest::Member& member, int lineAxis, Value* first,
                      const Scope& scope) {
  KernelFunction& function = emitter.function();
  llvm::IRBuilder<>& ir = function.ir();
  const std::int64_t side = emitter.vectorLanes();
  // Through the stack, so that the body's code exists once.
  llvm::Type* vector = nullptr;
  Value* square = nullptr;
  function.loop(side, [&](Value* step) {
    Scope element = scope.with(lineAxis, ir.CreateNSWAdd(first, step));
    Value* row = emitter.emitWide(member.body, element);
    if (scope.lanes < side)
      row = ir.CreateShuffleVector(row, llvm::createSequentialMask(0, scope.lanes, side - scope.lanes));
    vector = row->getType();
    square = function.variable(llvm::ArrayType::get(vector, side));
    ir.CreateStore(row, ir.CreateGEP(vector, square, step));
  });

  std::vector<Value*> rows(side);
  for (auto&& [step, row] : std::views::enumerate(rows))
    row = ir.CreateLoad(vector, ir.CreateGEP(vector, square, function.integer(step)));
  const std::vector<Value*> lines = transposedSquare(ir, std::move(rows));
  const kernel::Point point = kernel::axesOf(emitter.schedule().program.stages[member.stage].extents);
  for (std::int64_t lane = 0; lane < scope.lanes; ++lane) {
    Value* across = ir.CreateNSWAdd(scope.variables.at(member.vectorAxis), function.integer(lane));
    Scope line = scope.with(member.vectorAxis, across).with(lineAxis, first, side);
    emitter.store(member.stage, point, lines[lane], line);
  }
}

}  // namespace fusescope::cpu
