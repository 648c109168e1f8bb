#include "optimizer/dfp/regions.h"

#include <set>

#include "model/kernel/traversal.h"
#include "optimizer/dfp/footprints.h"

namespace fusescope::dfp {

std::map<StageId, std::optional<Box>> regionsOfOneTile(const Draft& draft, const Kernel& last) {
  std::map<StageId, std::optional<Box>> regions{{last.writes[0], boxWritten(draft.schedule, last, last.tasks / 2)}};
  // Readers mostly come after what they read, so going down meets most stages once.
  for (std::set<StageId, std::greater<>> pending{last.writes[0]}; !pending.empty();) {
    const StageId id = pending.extract(pending.begin()).value();
    if (!draft.notes[id].lowered) continue;
    const Box box = *regions[id];
    for (const kernel::Expr& load : loadsOf(draft.notes[id].lowered)) {
      const int owner = draft.notes[load->stage].kernel;
      if (owner != none && draft.schedule.kernels[owner].cluster != last.cluster) continue;
      if (takeInLoad(regions[load->stage], load, draft.stage(load->stage).extents, box)) pending.insert(load->stage);
    }
  }
  return regions;
}

}  // namespace fusescope::dfp
