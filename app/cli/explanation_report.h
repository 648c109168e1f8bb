#pragma once

#include "profiler/explain/explanation.h"

namespace fusescope::cli {

/// The roof, how near the clusters come to it, and the advice with the flags of its remedies.
void printExplanation(const Explanation& explanation, const Recipe& recipe);

/// Whether the option `advice` is on, and the Job can have an Explanation. It warns if only the first holds.
bool givesAdvice(const Job& job);

}  // namespace fusescope::cli
