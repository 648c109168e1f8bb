#include "profiler/tensor_image.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "model/error.h"
#include "model/numeric.h"
#include "profiler/dimensions.h"

namespace fusescope {
namespace {

constexpr std::int64_t planeGap = 1;

}  // namespace

std::optional<TensorImage> TensorImage::of(const Tensor& tensor, std::string_view format) {
  if (tensor.container() || !isNumeric(tensor.type()) || tensor.size() == 0) return {};
  // Further axes in front only make more planes.
  const Extents& extents = tensor.extents();
  const Shape shape(extents.end() - std::min<std::ptrdiff_t>(std::ssize(extents), 4), extents.end());
  // What the user said of the inputs' images does not hold for a stack of matrices.
  const std::string axes = imageAxesOf(shape, shape.size() < 4 || format == "nd" ? "auto" : format);
  if (axes.empty()) return {};
  const auto sizeAt = [&](char letter) { return axes.contains(letter) ? *shape[axes.find(letter)].number() : 1; };
  TensorImage image;
  image.m_tensor = tensor;
  image.m_height = sizeAt('H');
  image.m_width = sizeAt('W');
  image.m_interleaved = axes.ends_with('C') ? sizeAt('C') : 1;
  image.m_isColour = sizeAt('C') == 3;
  if (image.m_height < 2 || image.m_width < 2 || image.m_height * image.m_width > Bitmap::mostPixels) return {};
  return image.showing({});
}

TensorImage TensorImage::showing(std::optional<std::int64_t> plane) const {
  constexpr std::int64_t mostPixels = 1 << 24;
  constexpr double aspect = 1.6;
  TensorImage image = *this;
  image.m_first = std::clamp<std::int64_t>(plane.value_or(0), 0, planeCount() - 1);
  image.m_shown =
      plane ? 1
            : std::clamp<std::int64_t>(mostPixels / ((m_height + planeGap) * (m_width + planeGap)), 1, planeCount());
  const double columns =
      std::sqrt(aspect * static_cast<double>(image.m_shown * m_height) / static_cast<double>(m_width));
  const std::int64_t usual = std::clamp<std::int64_t>(std::llround(columns), 1, image.m_shown);
  std::int64_t rows = (image.m_shown + usual - 1) / usual;
  // A full grid looks better, if one more row or one fewer makes it.
  for (const std::int64_t other : {rows - 1, rows + 1}) {
    if (other > 1 && image.m_shown % other == 0 && image.m_shown % rows != 0) rows = other;
  }
  image.m_columns = (image.m_shown + rows - 1) / rows;
  return image;
}

std::int64_t TensorImage::elementAt(std::int64_t plane, std::int64_t pixel, std::int64_t colour) const {
  const std::int64_t channel = m_isColour ? plane * 3 + colour : plane;
  return (channel / m_interleaved * m_height * m_width + pixel) * m_interleaved + channel % m_interleaved;
}

void TensorImage::paintPlane(std::int64_t place, Bitmap& bitmap) const {
  const std::byte* elements = m_tensor.bytes().data();
  const auto valueAt = [&](std::int64_t pixel, std::int64_t colour) {
    return realAt(m_tensor.type(), elements, elementAt(m_first + place, pixel, colour));
  };
  double least = HUGE_VAL;
  double greatest = -HUGE_VAL;
  for (std::int64_t pixel = 0; pixel < m_height * m_width; ++pixel) {
    for (std::int64_t colour = 0; colour < (m_isColour ? 3 : 1); ++colour) {
      const double value = valueAt(pixel, colour);
      if (!std::isfinite(value)) continue;
      least = std::min(least, value);
      greatest = std::max(greatest, value);
    }
  }
  if (m_tensor.type() == ElementType::UInt8) {
    least = 0;
    greatest = 255;
  }
  // A plane of one value is black for 0, and white for another, as a mask is.
  const auto shade = [&](double value) {
    const double level = greatest > least ? (value / 2 - least / 2) / (greatest / 2 - least / 2) : value == 0 ? 0 : 1;
    return static_cast<std::uint8_t>(std::lround(255 * level));
  };
  const std::int64_t top = place / m_columns * (m_height + planeGap);
  const std::int64_t left = place % m_columns * (m_width + planeGap);
  for (std::int64_t pixel = 0; pixel < m_height * m_width; ++pixel) {
    const std::array values{valueAt(pixel, 0), valueAt(pixel, 1), valueAt(pixel, 2)};
    std::array<std::uint8_t, 4> colour{255, 0, 255, 255};
    if (std::ranges::all_of(values, [](double value) { return std::isfinite(value); })) {
      std::ranges::transform(values, colour.begin(), shade);
    }
    std::ranges::copy(colour, &bitmap.bytes[((top + pixel / m_width) * bitmap.width + left + pixel % m_width) * 4]);
  }
}

Bitmap TensorImage::paint(const std::stop_token& stop) const {
  const std::int64_t rows = (m_shown + m_columns - 1) / m_columns;
  Bitmap bitmap{m_columns * (m_width + planeGap) - planeGap, rows * (m_height + planeGap) - planeGap};
  bitmap.bytes.resize(bitmap.width * bitmap.height * 4);
  for (std::int64_t place = 0; place < m_shown; ++place) {
    throwIfCancelled(stop);
    paintPlane(place, bitmap);
  }
  return bitmap;
}

std::optional<std::int64_t> TensorImage::planeAt(std::int64_t x, std::int64_t y) const {
  const std::int64_t column = x / (m_width + planeGap);
  const std::int64_t place = y / (m_height + planeGap) * m_columns + column;
  const bool isGap = x % (m_width + planeGap) >= m_width || y % (m_height + planeGap) >= m_height;
  if (x < 0 || y < 0 || isGap || column >= m_columns || place >= m_shown) return {};
  return m_first + place;
}

std::vector<std::int64_t> TensorImage::elementsAt(std::int64_t x, std::int64_t y) const {
  const std::optional<std::int64_t> plane = planeAt(x, y);
  if (!plane) return {};
  const std::int64_t pixel = y % (m_height + planeGap) * m_width + x % (m_width + planeGap);
  std::vector<std::int64_t> elements(m_isColour ? 3 : 1);
  for (std::int64_t colour = 0; std::int64_t& element : elements) element = elementAt(*plane, pixel, colour++);
  return elements;
}

}  // namespace fusescope
