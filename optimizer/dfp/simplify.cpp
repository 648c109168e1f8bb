#include <algorithm>
#include <ranges>

#include "model/kernel/traversal.h"
#include "optimizer/dfp/constants.h"
#include "optimizer/dfp/passes.h"
#include "optimizer/dfp/scaled_products.h"
#include "optimizer/dfp/widening.h"

namespace fusescope::dfp {
namespace {

/// A batch norm's scale and shift, say: a step inside a node that depends on nothing but the node's weights.
bool isDerivedParameter(const Draft& draft, StageId id) {
  const kernel::Stage& stage = draft.stage(id);
  if (!stage.name.empty() || !draft.runsItsBody(id) || stage.body->op == kernel::Op::Load) return false;
  if (contains(stage.body, kernel::Op::Reduce) || !loadsOnlyConstants(draft.schedule.program, stage.body)) return false;
  if (onlyUnpacks(draft.schedule.program, stage)) return false;  // weights stay narrow
  return std::ranges::any_of(loadsOf(stage.body), [&](const kernel::Expr& load) {
    constexpr std::int64_t mostInAByte = 4;  // of packed weights
    const kernel::Stage& source = draft.stage(load->stage);
    return elementCount(source.extents) * (source.type == ElementType::UInt8 ? mostInAByte : 1) >=
           elementCount(stage.extents);
  });
}

void simplifyStage(Draft& draft, StageId id) {
  if (draft.runsItsBody(id) && elementCount(draft.stage(id).extents) > 0) factorOutScales(draft, id);
  kernel::Stage& stage = draft.stage(id);
  if (!stage.body) return;
  if (elementCount(stage.extents) == 0) {
    stage.body = draft.notes[id].lowered = kernel::constant(stage.type, 0);
    stage.concatenation.reset();
  }
  if (!draft.runsItsBody(id)) return;
  stage.body = draft.throughViews(stage.body, stage.node);
  if (isDerivedParameter(draft, id)) {
    stage.constant = lazyConstant(draft.schedule.program, stage.extents, stage.body);
    stage.body = {};
  }
}

/// An output must be memory of its own, so one that is an input, a constant, a library's or listed twice is copied.
void separateOutputs(Draft& draft) {
  for (StageId& output : draft.schedule.program.outputs) {
    if (!draft.stage(output).body || draft.notes[output].isOutput || draft.notes[output].libraryCall != none) {
      output = draft.addCopy(output, draft.stage(output).node);
    }
    draft.notes[output].isOutput = true;
    draft.notes[output].isNeeded = true;
  }
}

/// Says of each node that only changes the view of a tensor whether it is read in place.
void recordViews(Draft& draft) {
  for (StageId id = 0; id < draft.stageCount(); ++id) {
    const kernel::Stage& stage = draft.stage(id);
    const Draft::Notes& notes = draft.notes[id];
    if (!isView(stage) || !draft.runsItsBody(id) || stage.body->op != kernel::Op::Load || stage.name.empty() ||
        stage.node == none)
      continue;
    if (!notes.isNeeded && draft.recipe.allows(views.name)) {
      draft.decisions.push_back(
          {.rule = std::string(views.name), .applied = true, .nodes = draft.graph.nodes[stage.node].origins});
    }
    for (const StageId reader : notes.readers) {
      const auto barrier = draft.barrier(views, stage.node, draft.stage(reader).node);
      if (barrier) draft.recordRefusal(views, id, *barrier);
    }
  }
}

}  // namespace

void simplifyStages(Draft& draft) {
  for (StageId id = 0; id < draft.stageCount(); ++id) simplifyStage(draft, id);
  separateOutputs(draft);
  for (StageId id = draft.stageCount() - 1; id >= 0; --id) {
    if (!draft.notes[id].isNeeded) continue;
    for (const StageId source : draft.sourcesOf(id)) {
      draft.notes[source].isNeeded = true;
      draft.notes[source].readers.push_back(id);
    }
  }
  recordViews(draft);
}

}  // namespace fusescope::dfp
