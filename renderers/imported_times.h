#pragma once

#include "profiler/imported_profile.h"
#include "renderers/overlay.h"

namespace fusescope {

/// Its title names the providers, and its source is Imported.
Series timeSeries(const ImportedProfile& imported);

}  // namespace fusescope
