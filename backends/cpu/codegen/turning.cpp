#include "backends/cpu/codegen/turning.h"

#include <llvm/Analysis/VectorUtils.h>

#include <ranges>

namespace fusescope::cpu {

using llvm::Value;

// Each round swaps the blocks beside the diagonal, at half the size.
std::vector<Value*> transposed(llvm::IRBuilder<>& ir, std::vector<Value*> rows) {
  const auto lanes = static_cast<int>(rows.size());
  for (int block = lanes / 2; block > 0; block /= 2) {
    std::vector<int> upper;
    std::vector<int> lower;
    for (int lane = 0; lane < lanes; ++lane) {
      upper.push_back((lane & block) == 0 ? lane : lanes + lane - block);
      lower.push_back(upper.back() + block);
    }
    for (int row = 0; row < lanes; ++row) {
      if ((row & block) != 0) continue;
      Value* first = ir.CreateShuffleVector(rows[row], rows[row + block], upper);
      rows[row + block] = ir.CreateShuffleVector(rows[row], rows[row + block], lower);
      rows[row] = first;
    }
  }
  return rows;
}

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
  const std::vector<Value*> lines = transposed(ir, std::move(rows));
  const kernel::Point point = kernel::axesOf(emitter.schedule().program.stages[member.stage].extents);
  for (std::int64_t lane = 0; lane < scope.lanes; ++lane) {
    Value* across = ir.CreateNSWAdd(scope.variables.at(member.vectorAxis), function.integer(lane));
    Scope line = scope.with(member.vectorAxis, across).with(lineAxis, first, side);
    emitter.store(member.stage, point, lines[lane], line);
  }
}

}  // namespace fusescope::cpu
