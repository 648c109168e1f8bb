
#include "optimizer/memory/passes.h"

namespace fusescope::memory {

void placeAlone(Draft& draft, StageId id) {
  const kernel::Stage& stage = draft.stage(id);
  Buffer buffer{.stage = id, .bytes = wholeBytesOf(stage)};
  if (!stage.body) buffer.home = stage.constant ? Buffer::Home::Constant : Buffer::Home::Input;
  const bool isRowMajor = !stage.body || draft.notes[id].isOutput;
  draft.schedule.placements[id] = {
      .buffer = static_cast<int>(draft.schedule.buffers.size()),
      .strides = isRowMajor ? rowMajorStrides(stage.extents) : denseStrides(stage.extents, draft.notes[id].order)};
  draft.schedule.buffers.push_back(buffer);
}

StageId addConstant(Draft& draft, const Tensor& tensor, NodeId node, std::string name) {
  const StageId id = draft.add(kernel::Stage{
      .name = std::move(name), .type = tensor.type(), .extents = tensor.extents(), .node = node, .constant = tensor});
  placeAlone(draft, id);
  return id;
}

void placeRemainingStages(Draft& draft) {
  std::vector<bool> isWritten(draft.notes.size());
  for (const Kernel& launch : draft.schedule.kernels) {
    for (const StageId id : launch.writes) isWritten[id] = true;
  }
  for (StageId id = 0; id < draft.stageCount(); ++id) {
    const bool needsMemory =
        isWritten[id] || !draft.stage(id).body || (draft.notes[id].libraryCall != none && draft.notes[id].isNeeded);
    if (needsMemory && !draft.schedule.isStored(id)) placeAlone(draft, id);
  }
}

}  // namespace fusescope::memory
