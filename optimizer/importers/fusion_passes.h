#pragma once

#include <string_view>
#include <vector>

#include "optimizer/importers/import.h"

// ATC's names for fusions.

namespace fusescope {

/// The fusion switches that a pass of another tool's, or one of our own names, stands for.
std::vector<std::string_view> switchesForPass(std::string_view pass);
/// The other tool's name for just this switch, or else our own.
std::string_view passForSwitch(std::string_view name);
/// Theirs and ours.
std::vector<std::string_view> passNames();

/// Switches on those in a list.
void importPasses(const Import& import);

}  // namespace fusescope
