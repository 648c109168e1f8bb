#pragma once

#include <string_view>
#include <vector>

#include "backends/cpu/codegen/machine_code.h"

namespace fusescope::cpu {

/// The bit by which a processor says that it has a feature.
struct FeatureBit {
  std::string_view name;  ///< LLVM's
  unsigned leaf = 0;      ///< of CPUID, or 0 for XCR0: the registers that the system saves
  unsigned subleaf = 0;
  unsigned word = 0;  ///< EAX to EDX; on ARM, HWCAP or HWCAP2
  unsigned bit = 0;
};

/// Those of its features that compiled arithmetic can make use of.
std::vector<FeatureBit> featuresOf(const Processor& processor);

}  // namespace fusescope::cpu
