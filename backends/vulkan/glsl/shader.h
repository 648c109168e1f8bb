#pragma once

#include <set>
#include <stdexcept>
#include <string>
#include <vector>

#include "backends/vulkan/capabilities.h"
#include "optimizer/schedule.h"

namespace fusescope::vulkan {

/// Why a kernel cannot run on this device: "the device has no float64". Its cluster then runs on the CPU.
struct Unsupported : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// Memory that a shader reaches through functions: `load3(element)`, `store3(element, bits)`, and `load3x4` and
/// `store3x4`, which count in fours. They are written once it is known where the memory lies.
struct Operand {
  enum class Kind : std::uint8_t {
    Stage,
    Panels,  ///< a contraction's constant right operand, as [batch][tile across][depth][column of the tile]
    Table,   ///< Shader::table
    Fault,   ///< four words, for an index that is out of range: 1, the axis's size, and the index's two halves
  };

  Kind kind = Kind::Stage;
  StageId stage = none;
  ElementType type = ElementType::UInt32;
  /// Element 0 of the functions, counted from the start of the buffer. It is no part of the code, so that the steps
  /// of a recurrence share one shader.
  std::int64_t base = 0;
  bool isWritten = false;
  bool bySingles = false;
  bool byFours = false;
};

/// A kernel as GLSL, but for its bindings.
struct Shader {
  std::set<std::string> extensions;
  std::string code;
  std::vector<Operand> operands;
  std::vector<std::int32_t> table;
  std::vector<std::int32_t> constants;  ///< to specialize it with; the first is the number of threads
  std::int64_t workgroups = 0;
  bool needsFullSubgroups = false;
};

/// Throws Unsupported.
Shader generateShader(const Schedule& schedule, const Kernel& kernel, const Capabilities& device);

}  // namespace fusescope::vulkan
