#pragma once

#include <span>
#include <vector>

#include "model/hierarchy/hierarchy.h"

namespace fusescope {

/// Members that follow one another and are in the same module.
struct ModuleRun {
  int module = none;  ///< none for a single member that is in no module so deep
  std::vector<int> members;
};

/// Sorts members (given in rising order) into runs by their module at `depth`, producers first. A module is one run,
/// unless work leaves it and comes back: as one block it would then close a cycle, so it is split.
std::vector<ModuleRun> runsByModule(std::span<const int> chosen, const std::vector<Member>& members,
                                    const Modules& modules, int depth);

}  // namespace fusescope
