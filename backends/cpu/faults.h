#pragma once

#include "backends/cpu/cpu_executable.h"
#include "model/error.h"

namespace fusescope::cpu {

/// What a kernel reported, as an error that names the node.
Error explainFault(const Plan& plan, const Kernel& kernel, const Launch& launch, const Fault& fault);

}  // namespace fusescope::cpu
