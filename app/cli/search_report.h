#pragma once

#include "app/cli/command.h"
#include "profiler/search/search.h"

namespace fusescope::cli {

/// One line, as soon as the trial has run. The first comes with the titles.
void printTrial(const SearchTrial& trial);
/// The kept nodes and the errors or, if the budget is missed, the tolerance that each output would need.
void printSearch(const SearchResult& result);
Json jsonOf(const SearchResult& result, const Model& original);

}  // namespace fusescope::cli
