#include "optimizer/dfp/regions.h"

#include <algorithm>
#include <ranges>
#include <set>

#include "model/kernel/traversal.h"
#include "optimizer/dfp/footprints.h"

namespace fusescope::dfp {
namespace {

/// Grows `needed` by what a load reads while its stage's axes run through `box`. False if that adds nothing.
bool takeInLoad(Box& needed, const kernel::Expr& load, const Extents& extents, const Box& box) {
  Box read;
  for (const auto& [index, extent] : std::views::zip(load->indices, extents)) {
    const kernel::Interval side = index.range(
        [&](kernel::Variable v) { return v.id < std::ssize(box) ? box[v.id] : kernel::Interval{0, v.extent - 1}; });
    read.push_back({std::max<std::int64_t>(side.first, 0), std::min(side.last, extent - 1)});
    if (read.back().size() <= 0) return false;
  }
  for (auto&& [side, known] : std::views::zip(read, needed))
    side = {std::min(side.first, known.first), std::max(side.last, known.last)};
  return std::exchange(needed, read) != read;
}

}  // namespace

std::map<StageId, Box> regionsOfOneTile(const Draft& draft, const Kernel& last) {
  std::map<StageId, Box> regions{{last.writes[0], boxWritten(draft.schedule, last, last.tasks / 2)}};
  // Readers mostly come after what they read, so going down meets most stages once.
  for (std::set<StageId, std::greater<>> pending{last.writes[0]}; !pending.empty();) {
    const StageId id = pending.extract(pending.begin()).value();
    if (!draft.notes[id].lowered) continue;
    const Box box = regions[id];
    for (const kernel::Expr& load : loadsOf(draft.notes[id].lowered)) {
      const int owner = draft.notes[load->stage].kernel;
      if (owner != none && draft.schedule.kernels[owner].cluster != last.cluster) continue;
      if (takeInLoad(regions[load->stage], load, draft.stage(load->stage).extents, box)) pending.insert(load->stage);
    }
  }
  return regions;
}

}  // namespace fusescope::dfp
