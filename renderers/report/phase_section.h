#pragma once

#include "renderers/report/content.h"

// A training step's times by phase. Neither says anything of another model.

namespace fusescope::report {

Section phasesOf(const Report& report);

/// Adds `phases_ms` to a report's keys, and `phase` to each of their `clusters`.
void addPhases(const Report& report, Json& keys);

}  // namespace fusescope::report
