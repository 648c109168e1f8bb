// Conv(Relu(BatchNorm(x))) reads x. The left operand is loaded once for each tile across, so only cheap work on a
// single large tensor is taken in, and none where windows overlap.
#include <algorithm>
#include <ranges>

#include "model/kernel/traversal.h"
#include "optimizer/gpu/passes.h"

namespace fusescope::gpu {
namespace {

using kernel::Expr;
using kernel::Op;

constexpr int mostOperations = 12;

bool isCheap(const Expr& body) {
  int operations = 0;
  forEachNode(body, [&](const Expr& node) {
    const bool isSlow = node->op == Op::Reduce || node->op == Op::Pow ||
                        (node->op >= Op::Sqrt && node->op <= Op::Cos) || byteSize(node->type) > 4 ||
                        std::ranges::any_of(node->indices, &kernel::Index::readsData);
    operations += isSlow ? mostOperations + 1 : static_cast<int>(node->op != Op::Constant && node->op != Op::Load);
  });
  return operations <= mostOperations;
}

/// The element of `id` written out in terms of stages that are stored anyway. Null if that is not possible.
/// Adds the stages that it takes in to `taken`.
Expr writtenOut(const Draft& draft, StageId id, StageId product, std::vector<StageId>& taken) {
  const Draft::Notes& notes = draft.notes[id];
  const kernel::Stage& stage = draft.stage(id);
  if (!draft.runsItsBody(id) || notes.kernel != none || notes.isOutput || notes.readers.size() != 1) return {};
  if (std::ssize(taken) == mostOperations || !isCheap(stage.body)) return {};
  if (!draft.mayJoin(dfp::epilogues, id, product)) return {};
  taken.push_back(id);
  int largeSources = 0;
  bool isPossible = true;
  const Expr body = replaceLoads(stage.body, [&](const Expr& load) {
    const kernel::Stage& source = draft.stage(load->stage);
    const Draft::Notes& known = draft.notes[load->stage];
    const bool isLarge = elementCount(source.extents) >= elementCount(stage.extents);
    largeSources += isLarge ? 1 : 0;
    if (!draft.runsItsBody(load->stage) || known.kernel != none || known.isOutput) return load;
    if (known.readers.size() > 1 && source.node != stage.node && !contains(source.body, Op::Reduce)) return load;
    const Expr inner = isLarge && largeSources == 1 ? writtenOut(draft, load->stage, product, taken) : Expr();
    isPossible = isPossible && inner;
    return inner ? at(inner, load->indices) : load;
  });
  return isPossible && largeSources == 1 && isCheap(body) ? body : Expr();
}

Expr withPrologue(Draft& draft, const Expr& operand, StageId product) {
  return replaceLoads(operand, [&](const Expr& load) {
    std::vector<StageId> taken;
    const Expr value = writtenOut(draft, load->stage, product, taken);
    if (!value) return load;
    for (const StageId id : taken) {
      draft.notes[id].kernel = draft.notes[product].kernel;
      draft.recordJoin(dfp::epilogues, product, id);
    }
    return at(value, load->indices);
  });
}

}  // namespace

void fusePrologues(Draft& draft) {
  for (Kernel& launch : draft.schedule.kernels) {
    auto* work = std::get_if<Contraction>(&launch.work);
    if (!work || !launch.onGpu) continue;
    work->left = draft.throughViews(work->left, launch.node);
    work->right = draft.throughViews(work->right, launch.node);
    const std::vector<Expr> lefts = loadsOf(work->left);
    const auto isLeft = [&](const Expr& load) {
      return std::ranges::contains(lefts, load->stage, [](const Expr& each) { return each->stage; });
    };
    if (std::ranges::any_of(loadsOf(work->right), isLeft)) continue;
    const bool hasWindows =
        std::ranges::count_if(work->depth, [](kernel::Variable variable) { return variable.extent > 1; }) > 1;
    if (!hasWindows) work->left = withPrologue(draft, work->left, work->product);
  }
}

}  // namespace fusescope::gpu
