#pragma once

#include <cstdint>
#include <filesystem>
#include <vector>

namespace fusescope {

/// Rows from the top, of pixels of four bytes: red, green, blue and opacity.
struct Bitmap {
  static constexpr std::int64_t mostPixels = 1 << 27;

  std::int64_t width = 0;
  std::int64_t height = 0;
  std::vector<std::uint8_t> bytes;
};

/// PNG or JPEG, whichever the file holds. Errors name the file.
Bitmap readBitmap(const std::filesystem::path& file);
/// Atomically.
void writePng(const Bitmap& bitmap, const std::filesystem::path& file);

}  // namespace fusescope
