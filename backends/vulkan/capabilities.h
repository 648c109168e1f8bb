#pragma once

#include <cstdint>
#include <limits>
#include <optional>

namespace fusescope::vulkan {

/// The sizes of a float16 product with float32 sums that a subgroup does in one instruction.
struct MatrixShape {
  int rows = 0;
  int columns = 0;
  int depth = 0;
};

/// What code may use of a device. The defaults are what Vulkan 1.1 promises of every one.
struct Capabilities {
  bool int64 = false;
  bool float64 = false;
  bool float16 = false;  ///< arithmetic
  bool storage16 = false;
  bool storage8 = false;
  bool keepsNans = false;  ///< and infinities and signed zeros, when a shader asks it to
  bool shuffles = false;   ///< within a subgroup
  bool byteDots = false;   ///< four products of int8, and their sum, in one instruction
  std::optional<MatrixShape> matrices;

  int subgroupSize = 1;
  int storageBuffers = 4;  ///< that one shader may bind
  std::int64_t sharedBytes = 16 << 10;
  std::int64_t workgroupsAcross = 65535;
  std::int64_t bindingBytes = 1 << 27;
  std::int64_t bindingAlignment = 256;
  std::int64_t allocationBytes = 1 << 30;
  int timestampBits = 0;  ///< 0 if the queue has no timestamps

  /// Its threads are the lanes of a processor's vectors, and its shared memory is no quicker than any other.
  bool isSoftware = false;
  /// Of all of a thread's loops together. Lavapipe silently leaves a loop after that many.
  std::int64_t loopTurns = std::numeric_limits<std::int64_t>::max();
};

/// Leaves what every device has, and the driver's faults.
inline void toTheMinimum(Capabilities& device) { device = {.loopTurns = device.loopTurns}; }

}  // namespace fusescope::vulkan
