#pragma once

#include <set>
#include <vector>

#include "profiler/profile.h"
#include "profiler/tuning/sites.h"

namespace fusescope {

/// What some of a candidate's changes did to the time of the clusters that they touch.
struct KnobEffect {
  KnobChoices changes;     ///< several, if they touch the same clusters and so cannot be told apart
  std::set<int> clusters;  ///< of the Plan without them
  double before = 0;       ///< milliseconds
  double after = 0;

  [[nodiscard]] double ratio() const { return before > 0 ? after / before : 1; }
  [[nodiscard]] double saving() const { return before - after; }
};

/// Tells apart the effects of many changes that were measured at once. Where clusters merge or split, the sums over the
/// same nodes are compared. Clusters that no change touches show how the machine's speed drifted, which is taken out.
/// The effects' order and changes follow from the two Plans alone.
std::vector<KnobEffect> effectsOf(const KnobChoices& changes, const Profile& without, const Profile& with);

}  // namespace fusescope
