#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "optimizer/plan.h"
#include "optimizer/recipe.h"

namespace fusescope {

/// From a Knob's key to a value.
using KnobChoices = decltype(Tuning::choices);

/// `choices`, with `changes` in the place of those for the same keys.
KnobChoices withChanges(const KnobChoices& choices, KnobChoices changes);

/// All the places of a Plan that share one key.
struct KnobSite {
  Knob knob;               ///< of the first place, with the nodes of all
  std::set<int> clusters;  ///< that hold them
  std::set<int> reach;     ///< those; for a boundary their readers too, and for a layout all their neighbours
};
using KnobSites = std::map<std::string, KnobSite, std::less<>>;

/// Of a Plan with steps, those of the regions whose shapes are known before a run.
KnobSites sitesOf(const Plan& plan);

/// Those of the choices that make the Plan differ from the cost model's.
KnobChoices choicesInForce(const KnobSites& sites);

}  // namespace fusescope
