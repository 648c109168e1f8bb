#pragma once

#include <map>
#include <optional>

#include "optimizer/draft.h"

namespace fusescope::dfp {

/// What a task in the middle of a cluster's last kernel writes, and what that needs of each earlier stage of the
/// cluster. Through two 3×3 windows, lines 8 to 11 need lines 7 to 12 and then 6 to 13.
std::map<StageId, std::optional<Box>> regionsOfOneTile(const Draft& draft, const Kernel& last);

}  // namespace fusescope::dfp
