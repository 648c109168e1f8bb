#pragma once

#include <cstddef>
#include <cstdint>

#include "model/kernel/expr.h"

// What generated kernels and the code that launches them agree on.

namespace fusescope::cpu {

/// What a kernel needs a pointer to. Offsets are kept out of the code, so that repeated blocks compile once.
struct Argument {
  enum class Kind : std::uint8_t {
    Stage,   ///< a stored stage's element at `offset`
    Panels,  ///< a contraction's packed weights
  };

  Kind kind = Kind::Stage;
  kernel::StageId stage = -1;
  std::int64_t offset = 0;
};

/// An Argument at run time. Code with checks touches only [begin, end), which is empty while the buffer is dead.
struct Operand {
  const std::byte* data = nullptr;
  const std::byte* begin = nullptr;
  const std::byte* end = nullptr;
};

/// Where a kernel reports what went wrong.
struct Fault {
  enum class Kind : std::int64_t {  // NOLINT(performance-enum-size): generated code stores three words
    None,
    IndexOutOfRange,  ///< the data held `index`, which is not below `limit`
    OutOfBounds,      ///< a check failed for the operand at `index`, or for the scratch memory if that is -1
  };

  Kind kind = Kind::None;
  std::int64_t index = 0;
  std::int64_t limit = 0;
};

/// Runs one task.
using KernelEntry = void (*)(const Operand* operands, std::int64_t task, std::byte* scratch, Fault* fault);

}  // namespace fusescope::cpu
