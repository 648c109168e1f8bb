#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <variant>
#include <vector>

namespace fusescope::vulkan {

class Memory;
struct Pipeline;

/// Every device takes 128 bytes of push constants.
constexpr std::size_t pushedOffsets = 32;

struct Range {
  const Memory* memory = nullptr;
  std::int64_t offset = 0;
  std::int64_t bytes = 0;
  bool isWritten = false;

  [[nodiscard]] std::int64_t end() const { return offset + bytes; }
};

struct Dispatch {
  const Pipeline* pipeline = nullptr;
  std::vector<Range> bindings;
  std::vector<std::int32_t> offsets;  ///< its push constants
  std::int64_t workgroups = 0;
};

struct Copy {
  Range from;
  Range to;
};

struct Clear {
  Range range;
  std::uint32_t word = 0;  ///< that it is filled with
};

/// Notes when all the commands before it have finished.
struct Timestamp {};

using Command = std::variant<Dispatch, Copy, Clear, Timestamp>;

/// For each command, whether a barrier must come before it: since the last one, something has written what it touches,
/// or has read what it writes.
std::vector<bool> barriersFor(std::span<const Command> commands);

}  // namespace fusescope::vulkan
