#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "profiler/search/search.h"

// Which remedies to try next. These know nothing of models: remedies are numbered, and an Attempt does the rest.
// All start from knowing that the budget is missed with none, and give nothing if it is missed even with all.

namespace fusescope::search {

/// The numbers of some remedies, ascending.
using Selection = std::vector<std::size_t>;

/// Whether the budget is met with these remedies. The label says, for people, why they are tried.
using Attempt = std::function<bool(const Selection& remedies, const std::string& label)>;

/// The remedies are numbered from the most promising, and the first `urgent` are those of nodes that overflow. It takes
/// ever more from the top until the budget is met, and then gives back those that prove unnecessary.
std::optional<Selection> worstFirst(std::size_t count, std::size_t urgent, const Attempt& attempt);

/// The remedies are numbered along the graph. Both find the fewest from one end that meet the budget; bisect() may
/// find more, if taking another does not always help.
std::optional<Selection> bisect(std::size_t count, SearchDirection direction, const Attempt& attempt);
std::optional<Selection> linear(std::size_t count, SearchDirection direction, const Attempt& attempt);

}  // namespace fusescope::search
