#pragma once

#include "backends/observations.h"
#include "profiler/runs/json_field.h"

namespace fusescope {

Json jsonOf(const DeviceInfo& device);
/// The keys of a run that speak of its device, the memory there and the transfers. On the CPU they are null or empty.
Json jsonOf(const DeviceUse& use, const RunTrace& trace);

// Both read those keys from a run.
DeviceUse deviceUseFrom(const JsonField& run);
RunTrace transfersFrom(const JsonField& run);

}  // namespace fusescope
