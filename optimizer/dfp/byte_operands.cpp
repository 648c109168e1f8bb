// The processor multiplies bytes as they are stored, so the zero points are taken out of the sum:
//
//   sum((a - za) * (b - zb)) = sum(a*b) - za*sum(b) - zb*(sum(a) - depth*za)
//
// Padding is za. Bytes of the wrong signedness have their top bit flipped, and so has their zero point.
#include <algorithm>

#include "model/kernel/traversal.h"
#include "optimizer/dfp/expressions.h"
#include "optimizer/dfp/operands.h"
#include "optimizer/dfp/panels.h"
#include "optimizer/dfp/passes.h"
#include "optimizer/dfp/widening.h"
#include "optimizer/memory/passes.h"

namespace fusescope::dfp {
namespace {

using kernel::Expr;
using kernel::Op;

constexpr int topBit = 0x80;

Expr shiftedTo(ElementType type, const Expr& bytes) {
  if (bytes->type == type) return bytes;
  if (const auto number = literalOf(bytes))
    return kernel::constant(type, *number + (type == ElementType::UInt8 ? topBit : -topBit));
  const Expr bits = bitcast(ElementType::UInt8, bytes);
  return bitcast(type, apply(Op::Xor, bits, kernel::constant(bits->type, topBit)));
}

/// The right operand as int8. Weights are flipped once.
Expr signedRight(Draft& draft, const Expr& bytes, NodeId node) {
  if (bytes->type == ElementType::Int8 || bytes->op != Op::Load) return shiftedTo(ElementType::Int8, bytes);
  const std::optional<Tensor> weights = draft.stage(bytes->stage).constant;
  if (!weights) return shiftedTo(ElementType::Int8, bytes);
  const Tensor flipped = Tensor::lazy(ElementType::Int8, weights->extents(), [from = *weights] {
    return Tensor::filled(ElementType::Int8, from.extents(), [&](std::span<std::byte> to) {
      std::ranges::transform(from.bytes(), to.begin(), [](std::byte bits) { return bits ^ std::byte{topBit}; });
    });
  });
  return draft.schedule.program.load(memory::addConstant(draft, flipped, node), bytes->indices);
}

/// [batch, column]
Tensor columnSumsOf(const WeightWalk& walk, std::int64_t columns) {
  return Tensor::filled(ElementType::Int32, {std::ssize(walk.batches), columns}, [&](std::span<std::byte> bytes) {
    constexpr std::int64_t columnsAtOnce = 64;  // whichever way the weights lie, their cache lines are used up
    auto* sums = reinterpret_cast<std::int32_t*>(bytes.data());
    for (const std::int64_t batch : walk.batches) {
      const std::int8_t* matrix = walk.weights.as<std::int8_t>().data() + batch;
      const std::int64_t stride = walk.columnStride;
      const std::int64_t width = stride == 1 ? columnsAtOnce : 4;
      for (std::int64_t first = 0; first < columns; first += width) {
        const std::int64_t end = std::min(first + width, columns);
        for (const std::int64_t depth : walk.depths) {
          for (std::int64_t column = first; column < end; ++column) sums[column] += matrix[depth + (column * stride)];
        }
      }
      sums += columns;
    }
  });
}

/// The sum of an operand over the depth, for each batch and each row or column, from a kernel of its own.
Expr summedInTheRun(Draft& draft, const Contraction& work, const Expr& operand, kernel::Variable across) {
  const Extents extents{work.batch.extent, across.extent};
  const kernel::Point axes = kernel::axesOf(extents);
  const Expr term = substitute(cast(ElementType::Int32, operand), [&](kernel::Variable v) {
    return v.id == work.batch.id ? axes[0] : v.id == across.id ? axes[1] : kernel::Index(v);
  });
  const StageId id = draft.add(kernel::Stage{.type = term->type,
                                             .extents = extents,
                                             .node = draft.stage(work.product).node,
                                             .body = reduce(Op::Add, work.depth, term)});
  addStoredNest(draft, id);
  return draft.schedule.program.load(id, {work.batch, across});
}

Expr columnSum(Draft& draft, const Contraction& work) {
  if (!work.packedAhead) return summedInTheRun(draft, work, work.right, work.column);
  const WeightWalk walk(draft.schedule, work, work.right, work.depth);
  const std::int64_t columns = work.column.extent;
  const Tensor sums =
      Tensor::lazy(ElementType::Int32, {work.batch.extent, columns}, [=] { return columnSumsOf(walk, columns); });
  return draft.schedule.program.load(memory::addConstant(draft, sums, draft.stage(work.product).node),
                                     {work.batch, work.column});
}

void subtractZeroPoints(Draft& draft, Contraction& work, const Expr& leftZero, const Expr& rightZero) {
  const Expr za = cast(ElementType::Int32, leftZero);
  const auto subtract = [&](const Expr& excess) {
    work.epilogue = replaceLoads(work.epilogue,
                                 [&](const Expr& load) { return load->stage == work.product ? load - excess : load; });
  };
  if (literalOf(leftZero) != 0) subtract(za * columnSum(draft, work));
  if (literalOf(rightZero) == 0) return;
  const Expr rowSum = summedInTheRun(draft, work, work.left, work.row);
  subtract(cast(ElementType::Int32, rightZero) * (rowSum - (za * static_cast<double>(work.depthSize()))));
}

}  // namespace

bool prepareBytes(Draft& draft, Contraction& work) {
  if (work.left->type != ElementType::Int32) return false;
  const NodeId node = draft.stage(work.product).node;
  const Expr load = loadIn(work.left);
  const auto left = asDequantized(draft.throughViews(draft.whole(load->stage), node));
  const auto right = asDequantized(draft.throughViews(work.right, node));
  if (!left || !right || left->scale || right->scale || !wordAxisOf(draft, work, 4)) return false;
  const Expr leftZero = at(left->zero, load->indices);
  if (usesAny(leftZero, work.depth) || usesAny(right->zero, work.depth)) return false;
  if (work.left->op == Op::Guard && !isUniform(leftZero)) return false;

  using enum Target::ByteProducts;
  ElementType type = draft.target.byteProducts == SignedBySigned ? ElementType::Int8 : ElementType::UInt8;
  if (draft.target.byteProducts == None) type = left->bytes->type;
  const Expr padding = work.left->op == Op::Guard ? shiftedTo(type, leftZero) : kernel::constant(type, 0);
  streamLeft(draft, work, shiftedTo(type, left->bytes), padding);
  setRight(draft, work, signedRight(draft, right->bytes, node));
  subtractZeroPoints(draft, work, shiftedTo(type, leftZero), shiftedTo(ElementType::Int8, right->zero));
  return true;
}

}  // namespace fusescope::dfp
