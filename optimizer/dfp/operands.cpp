#include "optimizer/dfp/operands.h"

#include <algorithm>
#include <ranges>

#include "model/kernel/traversal.h"
#include "optimizer/dfp/constants.h"
#include "optimizer/dfp/expressions.h"
#include "optimizer/dfp/panels.h"
#include "optimizer/dfp/passes.h"
#include "optimizer/dfp/widening.h"
#include "optimizer/memory/passes.h"
#include "optimizer/training/narrowing.h"

namespace fusescope::dfp {
namespace {

using kernel::Expr;
using kernel::Index;
using kernel::Op;
using kernel::Point;
using kernel::Variable;

/// With a shorter run of channels, testing for padding at each tap costs more than padding the image first.
constexpr std::int64_t shortestGuardedRun = 16;
constexpr std::int64_t mostSmallChannels = 4;

std::int64_t elementsInAWord(const Expr& element) { return byteSize(ElementType::Float32) / byteSize(element->type); }

bool isAffineIn(const Index& address, const std::vector<Variable>& variables) {
  return std::ranges::all_of(variables, [&](Variable variable) { return address.strideOf(variable.id).has_value(); });
}

/// Orders the depth so that the left operand is read in sequence, and says whether the kernel can read it so.
bool streamsLeft(const Draft& draft, const Expr& left, std::vector<Variable>& depth) {
  if (loadIn(left)->op != Op::Load) return false;
  const Index address = draft.schedule.addressOf(loadIn(left));
  if (!isAffineIn(address, depth)) return false;
  std::ranges::stable_sort(depth, std::greater(), [&](Variable v) { return address.strideOf(v.id); });
  const Variable run = depth.back();
  const std::int64_t group = elementsInAWord(left);
  if (group > 1 && (address.strideOf(run.id) != 1 || run.extent % group != 0)) return false;
  if (left->op != Op::Guard) return true;
  const bool isLongEnough =
      run.extent >= shortestGuardedRun || (!draft.recipe.tuning.smallChannels && run.extent <= mostSmallChannels);
  return address.strideOf(run.id) == 1 && isLongEnough &&
         std::ranges::none_of(left->indices, [&](const Index& index) { return index.uses(run.id); });
}

/// A Load of a new stage that holds all that the left operand reads, padding included. If there is a `run`, that lies
/// innermost and fills whole words.
Expr copyLeft(Draft& draft, const Contraction& work, const Expr& element, const Expr& padding,
              std::optional<Variable> run) {
  const Expr load = loadIn(work.left);
  const auto rangeOf = [&](Variable v) {
    return kernel::Interval{0, kernel::roundUp(v.extent, v == run ? elementsInAWord(element) : 1) - 1};
  };
  Extents extents;
  Point shifted;
  Point source;
  for (const Index& index : load->indices) {
    const kernel::Interval range = index.range(rangeOf);
    source.push_back(Index(Variable{static_cast<int>(extents.size()), range.size()}) + range.first);
    extents.push_back(range.size());
    shifted.push_back(index - range.first);
  }
  const Expr body = guard(source, draft.stage(load->stage).extents, at(element, source), padding);
  const StageId copy = draft.add(
      kernel::Stage{.type = element->type, .extents = extents, .node = draft.stage(work.product).node, .body = body});
  std::vector<int>& order = draft.notes[copy].order;
  if (work.left->op == Op::Guard || !isView(draft.stage(load->stage))) order = draft.notes[load->stage].order;
  // With the channels inside the lines, a band of an image is one stretch of memory, and can be a window.
  if (work.left->op == Op::Guard && order.size() > 3 && order == rowMajorOrder(order.size()))
    std::swap(order[1], order[2]);
  if (run) std::ranges::stable_partition(order, [&](int axis) { return axis != axisMovedBy(load, run->id); });
  addStoredNest(draft, copy);
  return draft.schedule.program.load(copy, shifted);
}

/// A variable of the depth that the index divides into blocks of equal size, and that size.
std::optional<std::pair<Variable, std::int64_t>> blocksIn(const Index& index, const std::vector<Variable>& depth) {
  for (const Index::Term& term : index.terms()) {
    if (!term.operand) continue;
    const auto divided = std::ranges::find_if(depth, [&](Variable v) { return *term.operand == Index(v); });
    if (divided != depth.end() && divided->extent % term.size == 0) return {{*divided, term.size}};
    if (const auto inner = blocksIn(*term.operand, depth)) return inner;
  }
  return {};
}

/// Makes two variables of one: its blocks of this size, and the places in them.
void splitDepth(Contraction& work, Variable whole, std::int64_t size) {
  const Variable outer{std::ranges::max(work.depth).id + 1, whole.extent / size};
  const Variable inner{whole.id, size};
  const auto split = [&](Variable v) { return v.id == whole.id ? (Index(outer) * size) + inner : Index(v); };
  work.left = substitute(work.left, split);
  work.right = substitute(work.right, split);
  const auto place = std::ranges::find(work.depth, whole);
  *place = inner;
  work.depth.insert(place, outer);
}

/// Where a panel is made in pieces, gives each as much of the last axis that counts them as there is room for.
void fillUpPieces(Contraction& work) {
  const Panel panel(work);
  if (panel.pieceAxes == 0) return;
  const Variable last = work.depth[panel.pieceAxes - 1];
  std::int64_t size = Panel::mostStepsInAPiece / panel.pieceSteps;
  while (size > 1 && last.extent % size != 0) --size;
  if (size > 1) splitDepth(work, last, size);
}

/// Counts blocks and the places in them apart, so that a block's scale and a byte's two halves have affine addresses.
void splitIntoBlocks(const Draft& draft, Contraction& work) {
  for (const Expr& load : loadsOf(work.right)) {
    const auto blocks = blocksIn(draft.schedule.addressOf(load), work.depth);
    if (!blocks) continue;
    splitDepth(work, blocks->first, blocks->second);
    splitIntoBlocks(draft, work);
    return;
  }
}

bool canPackAhead(const Draft& draft, const Contraction& work) {
  const std::vector<Expr> loads = loadsOf(work.right);
  if (loads.empty() || (work.group() > 1 && work.right->op != Op::Load)) return false;
  return std::ranges::all_of(loads, [&](const Expr& load) {
    const Index address = draft.schedule.addressOf(load);
    return draft.stage(load->stage).constant && isAffineIn(address, work.depth) && address.strideOf(work.column.id);
  });
}

/// Has pairs of bfloat16 multiplied as they are, if the processor can.
bool preparePairs(Draft& draft, Contraction& work) {
  const NodeId node = draft.stage(work.product).node;
  const Expr left = bfloat16In(draft.throughViews(draft.whole(loadIn(work.left)->stage), node));
  const Expr right = bfloat16In(draft.throughViews(work.right, node));
  if (!draft.target.hasBf16Products || !left || !right) return false;
  // Nothing past the depth may be read: a weight of 0 does not hide an infinity.
  if (const auto run = wordAxisOf(draft, work, 2); !run || run->extent % 2 != 0) return false;
  streamLeft(draft, work, left, kernel::constant(left->type, 0));
  setRight(draft, work, right);
  return true;
}

/// Rounds both operands to bfloat16, which the processor multiplies in pairs: the left into a copy, and the right once
/// if it is constant, or else into its panels.
void roundOperands(Draft& draft, Contraction& work) {
  const NodeId node = draft.stage(work.product).node;
  const auto rounded = [&](const Expr& load) {
    return kernel::cast(ElementType::BFloat16, draft.throughViews(load, node));
  };
  streamLeft(draft, work, rounded(draft.whole(loadIn(work.left)->stage)), kernel::constant(ElementType::BFloat16, 0));
  const Expr weights = rounded(draft.whole(work.right->stage));
  if (!loadsOnlyConstants(draft.schedule.program, weights)) {
    setRight(draft, work, rounded(work.right));
    return;
  }
  const Extents& extents = draft.stage(work.right->stage).extents;
  const StageId id = memory::addConstant(draft, lazyConstant(draft.schedule.program, extents, weights), node);
  setRight(draft, work, draft.schedule.program.load(id, work.right->indices));
}

/// Weights that cannot be unpacked in registers are widened once.
void widenRightAhead(Draft& draft, Contraction& work, const Expr& lowered) {
  const kernel::Stage& wide = draft.stage(lowered->stage);
  const Expr body = draft.throughViews(draft.whole(lowered->stage), draft.stage(work.product).node);
  if (body->operands.empty() || !loadsOnlyConstants(draft.schedule.program, body)) return;
  const StageId id =
      memory::addConstant(draft, lazyConstant(draft.schedule.program, wide.extents, body), wide.node, wide.name);
  setRight(draft, work, draft.schedule.program.load(id, lowered->indices));
}

}  // namespace

std::optional<Variable> wordAxisOf(const Draft& draft, const Contraction& work, std::int64_t group) {
  const Expr load = loadIn(work.left);
  const std::vector<int>& order = draft.notes[load->stage].order;
  std::vector<Variable> candidates = work.depth;
  std::erase_if(candidates, [&](Variable v) { return !axisMovedBy(load, v.id); });
  if (candidates.empty()) return {};
  // The one that wastes least, and of equals the one that lies innermost already.
  return std::ranges::max(candidates, {}, [&](Variable v) {
    const double used = static_cast<double>(v.extent) / static_cast<double>(kernel::roundUp(v.extent, group));
    return std::pair(used, std::ranges::find(order, axisMovedBy(load, v.id)) - order.begin());
  });
}

void streamLeft(Draft& draft, Contraction& work, const Expr& element, const Expr& padding) {
  const Expr inPlace = paddedLike(work.left, at(element, loadIn(work.left)->indices), padding);
  if (streamsLeft(draft, inPlace, work.depth)) {
    work.left = inPlace;
    return;
  }
  const std::int64_t group = elementsInAWord(element);
  const std::optional<Variable> run = group > 1 ? wordAxisOf(draft, work, group) : std::nullopt;
  work.left = copyLeft(draft, work, element, padding, run);
  streamsLeft(draft, work.left, work.depth);
  std::ranges::stable_partition(work.depth, [&](Variable v) { return v != run; });
}

void setRight(Draft& draft, Contraction& work, const Expr& right) {
  work.right = right;
  Contraction blocked = work;
  if (right->op != Op::Load && work.group() == 1) splitIntoBlocks(draft, blocked);
  blocked.packedAhead = canPackAhead(draft, blocked);
  if (blocked.packedAhead) work = std::move(blocked);
}

Expr withChannelsLast(Draft& draft, StageId image, NodeId node) {
  const auto isInSequence = [&](const Expr& load) {
    return draft.schedule.addressOf(load).strideOf(1).value_or(2) <= 1;
  };
  Expr element = draft.throughViews(draft.whole(image), node);
  if (std::ranges::all_of(loadsOf(element), isInSequence)) return element;
  const StageId copy = draft.addCopy(image, node);
  draft.stage(copy).name.clear();
  draft.notes[copy].order = {0, 2, 3, 1};
  addStoredNest(draft, copy);
  return draft.whole(copy);
}

void prepareOperands(Draft& draft, Contraction& work) {
  if (prepareBytes(draft, work) || preparePairs(draft, work)) return;
  const NodeId node = draft.stage(work.product).node;
  if (isNarrowed(draft, node)) {
    roundOperands(draft, work);
    fillUpPieces(work);
    return;
  }
  const StageId source = loadIn(work.left)->stage;
  // A first layer reads a padded copy of its image and tests nothing, unless the Recipe has it treated like any other.
  const bool testsFewChannels = !draft.recipe.tuning.smallChannels && work.left->op == Op::Guard &&
                                draft.stage(source).extents.size() == 4 &&
                                draft.stage(source).extents[1] <= mostSmallChannels;
  const Expr left =
      testsFewChannels ? withChannelsLast(draft, source, node) : draft.throughViews(draft.whole(source), node);
  streamLeft(draft, work, left, kernel::constant(left->type, 0));
  const Expr right = work.right;
  setRight(draft, work, draft.throughViews(right, node));
  if (!work.packedAhead) widenRightAhead(draft, work, right);
  fillUpPieces(work);
}

}  // namespace fusescope::dfp
