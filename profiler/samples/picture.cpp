// A picture as an input: resized, normalized, and laid out in the input's axes.

#include <algorithm>
#include <array>
#include <cmath>

#include "model/numeric.h"
#include "profiler/bitmap.h"
#include "profiler/dimensions.h"
#include "profiler/samples/readers.h"

namespace fusescope {
namespace {

constexpr std::int64_t rgba = 4;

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
  Bitmap to{from.height, std::ssize(columns), std::vector<std::uint8_t>(from.height * columns.size() * rgba)};
  for (std::int64_t row = 0; row < from.height; ++row) {
    for (std::int64_t column = 0; column < to.height; ++column) {
      std::array<float, rgba> sums{};
      for (std::int64_t at = (row * from.width + columns[column].first) * rgba;
           const float weight : columns[column].weights) {
        for (float& sum : sums) sum += weight * static_cast<float>(from.bytes[at++]);
      }
      for (std::int64_t at = (column * to.width + row) * rgba; const float sum : sums) {
        to.bytes[at++] = static_cast<std::uint8_t>(std::lround(sum));
      }
    }
  }
  return to;
}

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

/// (pixel / range - mean) / deviation, with a mean and a deviation for all channels, or for each of the input's.
class PixelScale {
 public:
  PixelScale(const ImageReading& images, std::int64_t channels) : m_range(images.normalize == "none" ? 1 : 255) {
    if (images.normalize == "signed") m_mean = m_deviation = {0.5};
    if (images.normalize == "imagenet") {
      m_mean = {0.485, 0.456, 0.406};
      m_deviation = {0.229, 0.224, 0.225};
    } else if (images.normalize == "clip") {
      m_mean = {0.48145466, 0.4578275, 0.40821073};
      m_deviation = {0.26862954, 0.26130258, 0.27577711};
    }
    if (images.channels == "bgr") {
      std::ranges::reverse(m_mean);
      std::ranges::reverse(m_deviation);
    }
    if (!images.mean.empty()) m_mean = images.mean;
    if (!images.deviation.empty()) m_deviation = images.deviation;
    for (const std::vector<double>* values : {&m_mean, &m_deviation}) {
      if (values->size() == 1 || std::ssize(*values) == channels) continue;
      throw badInput("the normalization is for {} channels, and the input has {}", values->size(), channels);
    }
  }

  [[nodiscard]] double operator()(double pixel, std::size_t channel) const {
    return (pixel / m_range - m_mean[channel % m_mean.size()]) / m_deviation[channel % m_deviation.size()];
  }

  [[nodiscard]] std::string describe() const {
    const auto list = [](const std::vector<double>& values) {
      const std::string text = joined(values, ", ", [](double value) { return formatted("{:.4g}", value); });
      return values.size() == 1 ? text : "[" + text + "]";
    };
    const std::string scaled = m_range == 1 ? "x" : "x/255";
    if (m_mean == std::vector{0.0} && m_deviation == std::vector{1.0}) return m_range == 1 ? "0 to 255" : scaled;
    return formatted("({} - {}) / {}", scaled, list(m_mean), list(m_deviation));
  }

 private:
  double m_range;
  std::vector<double> m_mean{0};
  std::vector<double> m_deviation{1};
};

double channelOf(const std::uint8_t* pixel, std::int64_t channel, std::int64_t channels, bool isReversed) {
  if (channels == 1) return std::round(0.299 * pixel[0] + 0.587 * pixel[1] + 0.114 * pixel[2]);
  return pixel[isReversed && channel < 3 ? 2 - channel : channel];
}

std::string describeFit(const Bitmap& own, std::int64_t width, std::int64_t height, const std::string& how) {
  const std::string size = formatted("{}×{}", own.width, own.height);
  if (own.width == width && own.height == height) return size;
  if (how == "none") throw badInput("it is {}, the input takes {}×{}, and image-resize is none", size, width, height);
  const char* verb = how == "stretch" ? "stretched" : how == "crop" ? "scaled and cropped" : "scaled and padded";
  return formatted("{} {} to {}×{}", size, verb, width, height);
}

NotedTensor tensorOfPicture(Bitmap bitmap, const InputReading& reading) {
  const Shape shape = reading.shape.value_or(Shape(4));
  const std::string axes = imageAxesOf(shape, reading.recipe.shaping.format);
  const auto sizeAt = [&](char letter, std::int64_t open, std::int64_t absent = 1) {
    return axes.contains(letter) ? shape[axes.find(letter)].number().value_or(open) : absent;
  };
  const ElementType type = reading.input.type.element;
  const std::int64_t channels = sizeAt('C', 3);
  const std::int64_t width = sizeAt('W', bitmap.width);
  const std::int64_t height = sizeAt('H', bitmap.height);
  if (axes.empty() || axes.contains('D') || !isNumeric(type) || (channels != 1 && channels != 3 && channels != 4) ||
      width * height == 0 || width * height > Bitmap::mostPixels) {
    throw badInput("input '{}' is {}{}, which is no image of 1, 3 or 4 channels; see --input-format",
                   reading.input.name, nameOf(type), toString(shape));
  }
  ImageReading images = reading.recipe.images;
  if (!isFloat(type)) images = {.resize = images.resize, .normalize = "none", .channels = images.channels};
  const PixelScale scale(images, channels);
  const bool isReversed = images.channels == "bgr";
  const std::string colours =
      channels == 1 ? "grey" : std::string(isReversed ? "BGR" : "RGB") + (channels == 4 ? "A" : "");
  const std::string fit = describeFit(bitmap, width, height, images.resize);
  if (bitmap.width != width || bitmap.height != height) bitmap = fitted(bitmap, width, height, images.resize);

  Extents extents;
  for (const char letter : axes)
    extents.push_back(letter == 'H' ? height : letter == 'W' ? width : letter == 'C' ? channels : sizeAt('N', 1));
  const std::int64_t pixels = width * height;
  const bool channelsLast = axes.ends_with('C');
  // An int8 holds a pixel less 128.
  const double shift = type == ElementType::Int8 ? -128 : 0;
  Tensor tensor = Tensor::filled(type, extents, [&](std::span<std::byte> bytes) {
    for (std::int64_t i = 0, count = elementCount(extents); i < count; ++i) {
      const std::int64_t channel = (channelsLast ? i : i / pixels) % channels;
      const std::int64_t pixel = (channelsLast ? i / channels : i) % pixels;
      setReal(type, bytes.data(), i,
              scale(channelOf(&bitmap.bytes[pixel * rgba], channel, channels, isReversed), channel) + shift);
    }
  });
  return {std::move(tensor),
          formatted("{}, {} as {}, {}", fit, colours, axes, shift == 0 ? scale.describe() : "x - 128")};
}

}  // namespace

NotedTensor readPicture(const std::filesystem::path& file, const InputReading& reading) {
  Bitmap bitmap = readBitmap(file);
  try {
    NotedTensor read = tensorOfPicture(std::move(bitmap), reading);
    read.note = formatted("{}: {}", file.filename().string(), read.note);
    return read;
  } catch (const Error& error) {
    throw badInput("{}: {}", file.string(), error.what());
  }
}

}  // namespace fusescope
