#pragma once

#include <string>
#include <vector>

#include "app/cli/command.h"
#include "profiler/export.h"

namespace fusescope::cli {

/// What was written and how it was checked; or nothing, if there is a fault.
void printExport(const ExportRequest& request, const ExportResult& result);
/// After those that came earlier.
void logWarnings(const ExportResult& result, std::vector<std::string> earlier = {});
/// With the key `failure`, if there is a fault.
Json jsonOf(const ExportRequest& request, const ExportResult& result);

}  // namespace fusescope::cli
