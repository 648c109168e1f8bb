// A picture as an input: resized, normalized, and laid out in the input's axes.

#include <algorithm>
#include <cmath>

#include "model/numeric.h"
#include "profiler/bitmap.h"
#include "profiler/dimensions.h"
#include "profiler/samples/pixels.h"
#include "profiler/samples/readers.h"
#include "profiler/samples/resizing.h"

namespace fusescope {
namespace {

constexpr std::int64_t rgba = 4;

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

/// For an input whose preprocessing is a part of the model.
NotedTensor bytesOfPicture(const Bitmap& bitmap, const Preprocessing& steps, const Shape& shape,
                           const std::string& resize) {
  const std::int64_t rows = shape.at(1).number().value_or(0);
  const std::int64_t height = steps.format->isYuv ? rows * 2 / 3 : rows;
  const std::int64_t width = shape.at(2).number().value_or(0);
  const std::string fit = describeFit(bitmap, width, height, resize);
  return {pixelsOf(fitted(bitmap, width, height, resize), steps, shape[0].number().value_or(1)),
          formatted("{}, as {} bytes", fit, steps.format->title)};
}

NotedTensor tensorOfPicture(Bitmap bitmap, const InputReading& reading) {
  const Shape shape = reading.shape.value_or(Shape(4));
  const auto& preprocessing = reading.recipe.edits.preprocessing;
  if (const auto steps = preprocessing.find(reading.input.name); steps != preprocessing.end())
    return bytesOfPicture(bitmap, Preprocessing::from(steps->second), shape, reading.recipe.images.resize);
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
