#pragma once

#include "profiler/accuracy/report.h"
#include "profiler/runs/json_field.h"
#include "profiler/runs/outline.h"

// JSON has no infinity, so such a figure is written as null.

namespace fusescope {

Json jsonOf(const Verdict& verdict);
Json jsonOf(const AccuracyReport& report, const NodeOutline& outline);

}  // namespace fusescope
