// Convolutions and matrix products are recognized by what they compute, not by their names:
// sum(left * right), where the innermost axis moves only `right`.
#include <algorithm>
#include <ranges>

#include "model/kernel/traversal.h"
#include "optimizer/dfp/blocking.h"
#include "optimizer/dfp/constants.h"
#include "optimizer/dfp/epilogue.h"
#include "optimizer/dfp/expressions.h"
#include "optimizer/dfp/operands.h"
#include "optimizer/dfp/passes.h"
#include "optimizer/dfp/scaled_products.h"
#include "optimizer/dfp/winograd.h"

namespace fusescope::dfp {
namespace {

using kernel::Expr;
using kernel::Index;
using kernel::Op;
using kernel::Point;

/// With fewer columns, vectors along the depth waste less.
constexpr std::int64_t fewestColumns = 4;

bool isAffineLoad(const Expr& expr) {
  return expr->op == Op::Load && std::ranges::all_of(expr->indices, &Index::isAffine);
}

/// Whether an operand is a Load that gives zero outside its tensor, and is guarded for no other reason.
bool isZeroPadded(const Draft& draft, const Expr& operand) {
  if (operand->op != Op::Guard || !isAffineLoad(operand->operands[0])) return false;
  if (literalOf(operand->operands[1]) != 0) return false;
  const Expr& load = operand->operands[0];
  const Expr plain = guard(load->indices, draft.stage(load->stage).extents, load, operand->operands[1]);
  return plain->op == Op::Guard && plain->indices == operand->indices && plain->bounds == operand->bounds;
}

/// The product's axes in terms of the contraction's three counters, whose extents are set on the way.
Point mergeAxes(const kernel::Stage& product, Contraction& work) {
  const int columnAxis = product.preferredOrder.back();
  Point point(product.extents.size());
  work.column.extent = product.extents[columnAxis];
  point[columnAxis] = work.column;
  for (const bool movesRight : {true, false}) {
    std::vector<int> axes;
    Extents extents;
    for (const int axis : product.preferredOrder) {
      if (axis == columnAxis || uses(work.right, axis) != movesRight) continue;
      axes.push_back(axis);
      extents.push_back(product.extents[axis]);
    }
    kernel::Variable& merged = movesRight ? work.batch : work.row;
    merged.extent = elementCount(extents);
    for (const auto& [axis, index] : std::views::zip(axes, unflatten(merged, extents))) point[axis] = index;
  }
  return point;
}

/// Panels that are made in each run pay only if several rows use them. A decoder's one new token against its cache of
/// keys is quicker in a loop nest, which reads them where they lie.
bool isWorthPacking(const Draft& draft, Contraction work) {
  const kernel::Stage& product = draft.stage(work.product);
  mergeAxes(product, work);
  return work.row.extent > 1 ||
         loadsOnlyConstants(draft.schedule.program, draft.throughViews(work.right, product.node));
}

/// The stage as a contraction whose operands are still as lowered, over the stage's own axes.
std::optional<Contraction> matchContraction(const Draft& draft, StageId id) {
  const kernel::Stage& stage = draft.stage(id);
  if (stage.preferredOrder.empty() || !sumIn(stage.body)) return {};
  const Expr sum = sumIn(draft.notes[id].lowered);
  if (!sum || (sum->type != ElementType::Float32 && sum->type != ElementType::Int32)) return {};
  if (sum->combine != Op::Add || sum->operands[0]->op != Op::Mul) return {};
  const int column = stage.preferredOrder.back();
  if (stage.extents[column] < fewestColumns || std::ssize(stage.extents) >= Winograd().square.id) return {};

  Contraction work{.depth = sum->variables,
                   .left = sum->operands[0]->operands[0],
                   .right = sum->operands[0]->operands[1],
                   .product = id};
  if (uses(work.left, column)) std::swap(work.left, work.right);
  if (uses(work.left, column) || !isAffineLoad(work.right)) return {};
  if (!isAffineLoad(work.left) && !isZeroPadded(draft, work.left)) return {};
  return isWorthPacking(draft, work) ? std::optional(work) : std::nullopt;
}

void attachEpilogue(Draft& draft, Contraction work) {
  const kernel::Stage& product = draft.stage(work.product);
  const Point point = mergeAxes(product, work);
  work.left = at(work.left, point);
  work.right = at(work.right, point);

  const Epilogue epilogue = findEpilogue(draft, work.product);
  const StageId result = epilogue.stages.back();
  const Index address = offsetOf(point, denseStrides(product.extents, product.preferredOrder));
  work.destination.resize(draft.stage(result).extents.size());
  for (const Index::Term& digit : epilogue.address.terms()) {
    work.destination[digit.variable] = (address / digit.scale) % digit.size;
  }
  work.epilogue = at(epilogue.value, work.destination);

  // The result lies in memory as the product would, however the views in between name its axes.
  std::vector<int> order = rowMajorOrder(work.destination.size());
  std::ranges::stable_sort(order, std::greater(), [&](int axis) { return epilogue.address.strideOf(axis); });
  draft.stage(result).preferredOrder = order;

  const int id = draft.add(Kernel{.work = std::move(work), .writes = {result}, .node = product.node});
  for (const StageId member : epilogue.stages) draft.notes[member].kernel = id;
}

}  // namespace

void formContractions(Draft& draft) {
  // Backwards, so that where two products meet in a sum, the later one takes it and neither waits for the other.
  for (StageId id = draft.stageCount() - 1; id >= 0; --id) {
    if (!draft.notes[id].isNeeded || !draft.runsItsBody(id)) continue;
    if (auto work = matchContraction(draft, id)) attachEpilogue(draft, std::move(*work));
  }
}

void prepareContractions(Draft& draft) {
  for (std::size_t id = 0; id < draft.schedule.kernels.size(); ++id) {
    const auto* found = std::get_if<Contraction>(&draft.schedule.kernels[id].work);
    if (!found || draft.schedule.kernels[id].onGpu) continue;
    Contraction work = *found;
    const auto size = draft.winogradSizes.find(draft.stage(work.product).node);
    if (size == draft.winogradSizes.end()) {
      prepareOperands(draft, work);
    } else {
      prepareWinograd(draft, work, size->second);
    }
    Kernel& launch = draft.schedule.kernels[id];  // only now, as both may add kernels
    launch.work = std::move(work);
    chooseBlocking(draft, launch);
  }
}

}  // namespace fusescope::dfp
