#pragma once

#include <functional>
#include <memory>

#include "backends/backend.h"

namespace fusescope {

/// Compiles the Plan of one region of kernels. Its Executables run one at a time, and are bound before each run, so
/// they may share their memory.
using RegionCompiler = std::function<std::unique_ptr<Executable>(const PlanPtr& region)>;

/// Runs a Plan that has steps, for any back end. A region is planned and compiled when it meets new shapes.
std::unique_ptr<Executable> makeSteppedExecutable(PlanPtr plan, RegionCompiler compile);

}  // namespace fusescope
