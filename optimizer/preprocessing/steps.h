#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "model/tensor.h"

namespace fusescope {

struct ImageSize {
  std::int64_t width = 0;  ///< 0, like the height, if it is left to the model
  std::int64_t height = 0;

  [[nodiscard]] bool isGiven() const { return width > 0; }
  /// "640x480"
  [[nodiscard]] std::string toString() const;

  bool operator==(const ImageSize&) const = default;
};

/// How an image lies in bytes.
struct PixelFormat {
  std::string_view name;
  std::string_view title;
  std::int64_t bytes = 3;  ///< of a pixel; for YUV, of its luma
  /// Where red, green and blue are in a pixel. For YUV, where U and V are in the pair that 2×2 pixels share.
  std::array<std::int64_t, 3> places{};
  bool isYuv = false;

  /// Of one image, without the batch. A YUV image's chroma follows its luma, as further rows.
  [[nodiscard]] Extents extentsFor(ImageSize size) const;
};
std::span<const PixelFormat> pixelFormats();

/// What turns the bytes of an image into a model's input. The steps are taken in the order of the fields. As text:
///
///     nv12:640x480 crop:80,0,480x480 resize:224x224 colour:bgr mean:104,117,123 std:58 pad:1,1,1,1,0
struct Preprocessing {
  struct Crop {
    std::int64_t left = 0;
    std::int64_t top = 0;
    ImageSize size;
  };
  struct Padding {
    std::int64_t left = 0;
    std::int64_t top = 0;
    std::int64_t right = 0;
    std::int64_t bottom = 0;
    float value = 0;
  };
  /// A row for each channel that results: the weights of the source's three, and an offset. All are in 256ths.
  using Matrix = std::array<std::array<std::int64_t, 4>, 3>;

  const PixelFormat* format = pixelFormats().data();
  ImageSize size;
  std::optional<Crop> crop;
  std::optional<ImageSize> resize;
  std::string colour = "rgb";    ///< one of colourNames()
  std::optional<Matrix> matrix;  ///< in the place of `colour`
  std::vector<float> mean;       ///< for all channels or for each
  std::vector<float> deviation;
  std::optional<Padding> padding;

  /// Throws, naming the step, if the text is not valid.
  static Preprocessing from(std::string_view text);
  [[nodiscard]] std::string toString() const;
};

/// "rgb", "bgr", "grey" and "yuv"
std::span<const std::string_view> colourNames();

}  // namespace fusescope
