#pragma once

#include "renderers/report/cells.h"

namespace fusescope::report {

Section summaryOf(const Report& report);
Section gainsOf(const Report& report);
Section precisionOf(const Report& report);
Section searchOf(const Report& report);
Section rankingOf(const Report& report);
Section clustersOf(const Report& report);
Section memoryUseOf(const Report& report);
Section rooflineOf(const Report& report);
Section adviceOf(const Report& report);
Section deviceOf(const Report& report);
Section deviceComparisonOf(const Report& report);
Section decisionsOf(const Report& report);
Section baselineOf(const Report& report);
Section runsOf(const Report& report);
Section recipeOf(const Report& report);
Section methodOf(const Report& report);

}  // namespace fusescope::report
