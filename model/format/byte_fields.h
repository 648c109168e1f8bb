#pragma once

#include <cstdint>
#include <cstring>
#include <string_view>

#include "model/error.h"

// Fields of a binary file. Each throws if that is too short.

namespace fusescope::format {

inline std::string_view partOf(std::string_view bytes, std::uint64_t offset, std::uint64_t size) {
  if (offset > bytes.size() || size > bytes.size() - offset) throw badInput("it is cut short");
  return bytes.substr(offset, size);
}

/// A little-endian number of `size` bytes.
inline std::uint64_t numberAt(std::string_view bytes, std::uint64_t offset, std::size_t size) {
  std::uint64_t number = 0;
  std::memcpy(&number, partOf(bytes, offset, size).data(), size);
  return number;
}

}  // namespace fusescope::format
