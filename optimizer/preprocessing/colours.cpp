#include "optimizer/preprocessing/colours.h"

#include <algorithm>

namespace fusescope {
namespace {

using ColourMatrix = Preprocessing::Matrix;
using ColourRow = ColourMatrix::value_type;

/// In each offset, so that rounding down rounds to the nearest.
constexpr std::int64_t halfALevel = 128;

constexpr ColourRow fromYuv(std::int64_t y, std::int64_t u, std::int64_t v) {
  return {y, u, v, halfALevel - (16 * y) - (128 * (u + v))};
}
constexpr ColourRow toYuv(std::int64_t red, std::int64_t green, std::int64_t blue, std::int64_t base) {
  return {red, green, blue, halfALevel + (256 * base)};
}

// BT.601. In the limited range, luma runs from 16 to 235.
constexpr ColourMatrix rgbOfLimitedYuv{fromYuv(298, 0, 409), fromYuv(298, -100, -208), fromYuv(298, 516, 0)};
constexpr ColourMatrix limitedYuvOfRgb{toYuv(66, 129, 25, 16), toYuv(-38, -74, 112, 128), toYuv(112, -94, -18, 128)};
constexpr ColourMatrix fullYuvOfRgb{toYuv(77, 150, 29, 0), toYuv(-43, -85, 128, 128), toYuv(128, -107, -21, 128)};

}  // namespace

std::optional<Preprocessing::Matrix> colourMatrixOf(const Preprocessing& steps, std::int64_t channels) {
  if (steps.matrix) return steps.matrix;
  if (steps.format->bytes == 1 && !steps.format->isYuv) return {};
  if (steps.colour == "yuv") return ColourMatrix{{{256, 0, 0, 0}, {0, 256, 0, 0}, {0, 0, 256, 0}}};
  if (channels == 1 || steps.colour == "grey") {
    const ColourRow luma = steps.format->isYuv ? fromYuv(298, 0, 0) : fullYuvOfRgb[0];
    return ColourMatrix{luma, luma, luma};
  }
  if (!steps.format->isYuv) return {};
  ColourMatrix matrix = rgbOfLimitedYuv;
  if (steps.colour == "bgr") std::ranges::reverse(matrix);
  return matrix;
}

Preprocessing::Matrix matrixToYuv(const Preprocessing& steps) {
  const bool stretchesLuma = !steps.matrix || (*steps.matrix)[0][0] > 256;
  return stretchesLuma && steps.format->isYuv ? limitedYuvOfRgb : fullYuvOfRgb;
}

}  // namespace fusescope
