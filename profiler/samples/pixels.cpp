#include "profiler/samples/pixels.h"

#include <algorithm>

#include "optimizer/preprocessing/colours.h"

namespace fusescope {
namespace {

/// A row of a colour matrix, applied to the mean of a square of pixels.
std::byte mixedLevel(const Bitmap& picture, std::int64_t x, std::int64_t y, std::int64_t side,
                     const Preprocessing::Matrix::value_type& row) {
  std::int64_t sum = 0;
  for (std::int64_t i = 0; i < side * side; ++i) {
    const std::uint8_t* pixel = &picture.bytes[4 * (((y + (i / side)) * picture.width) + x + (i % side))];
    sum += (row[0] * pixel[0]) + (row[1] * pixel[1]) + (row[2] * pixel[2]) + row[3];
  }
  return static_cast<std::byte>(std::clamp<std::int64_t>(sum / (256 * side * side), 0, 255));
}

void encodePicture(const Bitmap& picture, const Preprocessing& steps, std::span<std::byte> bytes) {
  const PixelFormat& format = *steps.format;
  const Preprocessing::Matrix toYuv = matrixToYuv(steps);
  std::ranges::fill(bytes, std::byte{255});  // opaque
  for (std::int64_t pixel = 0; pixel < picture.width * picture.height; ++pixel) {
    const std::int64_t x = pixel % picture.width;
    const std::int64_t y = pixel / picture.width;
    if (format.bytes > 1) {
      for (int colour = 0; colour < 3; ++colour)
        bytes[(pixel * format.bytes) + format.places[colour]] = std::byte{picture.bytes[(4 * pixel) + colour]};
      continue;
    }
    bytes[pixel] = mixedLevel(picture, x, y, 1, toYuv[0]);
    if (!format.isYuv || x % 2 != 0 || y % 2 != 0) continue;
    const std::int64_t pair = ((picture.height + (y / 2)) * picture.width) + x;
    for (const int chroma : {1, 2}) bytes[pair + format.places[chroma]] = mixedLevel(picture, x, y, 2, toYuv[chroma]);
  }
}

}  // namespace

Tensor pixelsOf(const Bitmap& picture, const Preprocessing& steps, std::int64_t batch) {
  Extents extents = steps.format->extentsFor({picture.width, picture.height});
  const std::int64_t size = elementCount(extents);
  extents.insert(extents.begin(), batch);
  return Tensor::filled(ElementType::UInt8, extents, [&](std::span<std::byte> bytes) {
    for (std::int64_t image = 0; image < batch; ++image)
      encodePicture(picture, steps, bytes.subspan(image * size, size));
  });
}

}  // namespace fusescope
