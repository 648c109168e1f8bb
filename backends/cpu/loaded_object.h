#pragma once

#include <memory>
#include <string>

#include "backends/cpu/kernel_abi.h"

namespace fusescope::cpu {

/// Links an object into this process, and returns its entry, which keeps the code in memory.
/// With `announce`, debuggers are told of it.
std::shared_ptr<const KernelEntry> loadObject(const std::string& object, const std::string& symbol, bool announce);

}  // namespace fusescope::cpu
