#include "profiler/samples/resizing.h"

#include <algorithm>
#include <array>
#include <cmath>

namespace fusescope {
namespace {

constexpr std::int64_t resizedChannels = 4;

/// The source pixels, along one axis, that a resized one is the weighted mean of.
struct Taps {
  std::int64_t first = 0;
  std::vector<float> weights;
};

/// For `count` pixels that show the middle of the source when it is resized to `scaled`. It is a triangle filter that
/// widens as the picture shrinks, as Pillow's bilinear one does. Pixels beyond the source have no taps.
std::vector<Taps> tapsOf(std::int64_t source, std::int64_t scaled, std::int64_t count) {
  const double step = static_cast<double>(source) / static_cast<double>(scaled);
  const double reach = std::max(step, 1.0);
  std::vector<Taps> all(count);
  for (std::int64_t place = (scaled - count) / 2; Taps& taps : all) {
    const double centre = (static_cast<double>(place++) + 0.5) * step;
    if (place <= 0 || place > scaled) continue;
    taps.first = std::max<std::int64_t>(std::llround(centre - reach), 0);
    float sum = 0;
    for (std::int64_t at = taps.first; at < std::min<std::int64_t>(std::llround(centre + reach), source); ++at) {
      sum += taps.weights.emplace_back(std::max(0.0, 1 - std::abs(static_cast<double>(at) + 0.5 - centre) / reach));
    }
    for (float& weight : taps.weights) weight /= sum;
  }
  return all;
}

/// Resizes each row, and makes it a column. Twice, that resizes the picture.
Bitmap resizedAndTransposed(const Bitmap& from, const std::vector<Taps>& columns) {
  Bitmap to{from.height, std::ssize(columns),
            std::vector<std::uint8_t>(from.height * columns.size() * resizedChannels)};
  for (std::int64_t row = 0; row < from.height; ++row) {
    for (std::int64_t column = 0; column < to.height; ++column) {
      std::array<float, resizedChannels> sums{};
      for (std::int64_t at = (row * from.width + columns[column].first) * resizedChannels;
           const float weight : columns[column].weights) {
        for (float& sum : sums) sum += weight * static_cast<float>(from.bytes[at++]);
      }
      for (std::int64_t at = (column * to.width + row) * resizedChannels; const float sum : sums) {
        to.bytes[at++] = static_cast<std::uint8_t>(std::lround(sum));
      }
    }
  }
  return to;
}

}  // namespace

Bitmap fitted(const Bitmap& bitmap, std::int64_t width, std::int64_t height, const std::string& how) {
  const auto ratio = [](std::int64_t a, std::int64_t b) { return static_cast<double>(a) / static_cast<double>(b); };
  double across = ratio(width, bitmap.width);
  double down = ratio(height, bitmap.height);
  if (how != "stretch") across = down = how == "crop" ? std::max(across, down) : std::min(across, down);
  const auto taps = [](std::int64_t source, double factor, std::int64_t count) {
    return tapsOf(source, std::max<std::int64_t>(std::llround(static_cast<double>(source) * factor), 1), count);
  };
  return resizedAndTransposed(resizedAndTransposed(bitmap, taps(bitmap.width, across, width)),
                              taps(bitmap.height, down, height));
}

}  // namespace fusescope
