#include <algorithm>
#include <ranges>

#include "optimizer/dfp/passes.h"
#include "optimizer/memory/marks.h"
#include "optimizer/memory/passes.h"

namespace fusescope::memory {
namespace {

/// The stage that a part is, past views that change nothing; `none` if it is a true view.
StageId stageBehind(const Draft& draft, StageId part, NodeId node) {
  const kernel::Expr value = draft.throughViews(draft.whole(part), node);
  if (value->op != kernel::Op::Load || draft.stage(value->stage).extents != draft.stage(part).extents) return none;
  return value->indices == draft.whole(part)->indices ? value->stage : none;
}

/// The axes that have more than one element, outermost first.
std::vector<int> layoutOf(const Extents& extents, const Extents& strides) {
  std::vector<int> axes = rowMajorOrder(extents.size());
  std::erase_if(axes, [&](int axis) { return extents[axis] == 1; });
  std::ranges::stable_sort(axes, std::greater(), [&](int axis) { return strides[axis]; });
  return axes;
}

class ConcatPlacer {
 public:
  ConcatPlacer(Draft& draft, StageId id, kernel::Concatenation concatenation)
      : m_draft(draft), m_id(id), m_node(draft.stage(id).node), m_concat(std::move(concatenation)) {}

  /// Returns the parts as they are stored: the stages that are written in place, and copies of the others.
  kernel::Concatenation place() {
    if (!m_draft.schedule.isStored(m_id) && !reuseParts()) placeAlone(m_draft, m_id);
    Placement slot = m_draft.schedule.placements[m_id];
    for (StageId& part : m_concat.parts) {
      part = fill(slot, part);
      slot.offset += step(slot, part);
    }
    return m_concat;
  }

 private:
  [[nodiscard]] std::int64_t step(const Placement& slot, StageId part) const {
    return slot.strides[m_concat.axis] * m_draft.stage(part).extents[m_concat.axis];
  }

  [[nodiscard]] bool liesAt(StageId id, const Placement& slot) const {
    if (id == none) return false;
    const Placement& place = m_draft.schedule.placements[id];
    return place.buffer == slot.buffer && place.offset == slot.offset && place.strides == slot.strides;
  }

  /// Where the parts already lie side by side inside a later Concat, as in a DenseNet, this one is that stretch.
  bool reuseParts() {
    const StageId first = stageBehind(m_draft, m_concat.parts[0], m_node);
    if (m_draft.notes[m_id].isOutput || first == none || !m_draft.schedule.isStored(first)) return false;
    if (!m_draft.recipe.allows(dfp::concatInPlace.name)) return false;
    Placement slot = m_draft.schedule.placements[first];
    for (const StageId part : m_concat.parts) {
      if (!liesAt(stageBehind(m_draft, part, m_node), slot)) return false;
      slot.offset += step(slot, part);
    }
    m_draft.schedule.placements[m_id] = m_draft.schedule.placements[first];
    return true;
  }

  /// Why a stage cannot be written straight into the slot; empty if it can.
  [[nodiscard]] std::string obstacle(StageId id, const Placement& slot) const {
    if (id == none) return "is a view of another tensor";
    const kernel::Stage& stage = m_draft.stage(id);
    if (!stage.body) return "is an input or a constant";
    if (m_draft.notes[id].isOutput) return "is also a graph output";
    if (m_draft.notes[id].libraryCall != none) return "comes from oneDNN, which writes it whole";
    if (m_draft.schedule.isStored(id)) return "already lies in another Concat";
    if (isMarked(m_draft, id)) return "is marked to be recomputed or swapped";
    using enum Draft::Thrift::Parts;
    if (m_draft.thrift.copiedParts == All || (m_draft.thrift.copiedParts == Early && isEarlyPart(m_draft, id, m_id)))
      return "waits in a buffer of its own, to save memory";
    const Extents own = denseStrides(stage.extents, m_draft.notes[id].order);
    return layoutOf(stage.extents, own) == layoutOf(stage.extents, slot.strides) ? "" : "has another layout";
  }

  StageId fill(const Placement& slot, StageId part) {
    StageId id = stageBehind(m_draft, part, m_node);
    if (liesAt(id, slot)) return id;
    const auto barrier = m_draft.barrier(dfp::concatInPlace, m_draft.stage(id == none ? part : id).node, m_node);
    if (const std::string cause = obstacle(id, slot); cause.empty() && !barrier) {
      m_draft.recordJoin(dfp::concatInPlace, m_id, id);
    } else {
      m_draft.recordRefusal(dfp::concatInPlace, m_id,
                            barrier.value_or(Obstacle{formatted("{} {}", m_draft.label(part), cause)}));
      if (barrier && id != none) m_draft.notes[id].boundary = *barrier;
      id = m_draft.addCopy(part, m_node);
      m_draft.notes[id].order = m_draft.notes[m_id].order;
      dfp::addLoopNest(m_draft, id);
    }
    m_draft.schedule.placements[id] = slot;
    return id;
  }

  Draft& m_draft;
  StageId m_id;
  NodeId m_node;
  kernel::Concatenation m_concat;
};

}  // namespace

bool isEarlyPart(const Draft& draft, StageId part, StageId whole) {
  constexpr int nearNodes = 6;
  return draft.stage(part).node != none && draft.stage(whole).node - draft.stage(part).node > nearNodes;
}

void placeConcatenations(Draft& draft) {
  // Backwards, so that a Concat has its place before those inside it.
  for (StageId id = draft.stageCount() - 1; id >= 0; --id) {
    const auto concatenation = draft.stage(id).concatenation;
    if (!concatenation || !draft.notes[id].isNeeded || draft.notes[id].libraryCall != none) continue;
    const kernel::Concatenation stored = ConcatPlacer(draft, id, *concatenation).place();
    draft.stage(id).concatenation = stored;
  }
}

}  // namespace fusescope::memory
