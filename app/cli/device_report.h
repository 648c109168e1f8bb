#pragma once

#include "profiler/device_comparison.h"

namespace fusescope::cli {

/// The `limit` groups of clusters whose times differ most.
void printDevices(const RunComparison& comparison, std::size_t limit);

}  // namespace fusescope::cli
