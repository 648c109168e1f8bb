#pragma once

#include <memory>
#include <vector>

#include "backends/cpu/kernel_abi.h"
#include "backends/cpu/onednn.h"
#include "backends/cpu/thread_team.h"

namespace fusescope::cpu {

/// A kernel of the Schedule, ready to run: generated code or a library's, or neither if its result is empty.
struct Launch {
  std::shared_ptr<const KernelEntry> entry;
  LibraryCall library;
  std::vector<Argument> arguments;

  std::vector<Operand> operands;   ///< for the arguments; set when inputs are bound
  ThreadTeam::Stint libraryStint;  ///< in the last timed run
};

}  // namespace fusescope::cpu
