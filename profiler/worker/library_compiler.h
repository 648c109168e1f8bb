#pragma once

#include "backends/backend.h"
#include "profiler/protocol.h"

namespace fusescope {

/// Plans each task for the processor that it ships on, and writes the library's parts into the request's folder.
void compileLibrary(const protocol::Request& request, const CompileOptions& options);

}  // namespace fusescope
