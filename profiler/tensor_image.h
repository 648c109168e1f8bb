#pragma once

#include <optional>
#include <stop_token>
#include <string_view>

#include "model/tensor.h"
#include "profiler/bitmap.h"

namespace fusescope {

/// A tensor seen as planes, each of some height and width. A plane is in colour if the tensor has three channels;
/// otherwise each channel is a grey plane of its own. Several planes lie in a grid.
class TensorImage {
 public:
  /// Absent unless it has two axes or more, of numbers, that make planes more than a pixel wide and high.
  /// `format` is the option `input-format`.
  static std::optional<TensorImage> of(const Tensor& tensor, std::string_view format = "auto");

  [[nodiscard]] std::int64_t planeCount() const {
    return m_tensor.size() / (m_height * m_width * (m_isColour ? 3 : 1));
  }
  /// Only that plane; or, with no plane, as many as fit into 16 million pixels.
  [[nodiscard]] TensorImage showing(std::optional<std::int64_t> plane) const;
  [[nodiscard]] std::int64_t planesShown() const { return m_shown; }

  /// Each plane runs from black at its least value to white at its greatest, but uint8 is shown as it is. A NaN or an
  /// infinity is magenta, and the gaps between planes are transparent.
  [[nodiscard]] Bitmap paint(const std::stop_token& stop = {}) const;
  /// Absent in a gap.
  [[nodiscard]] std::optional<std::int64_t> planeAt(std::int64_t x, std::int64_t y) const;
  /// The places in the tensor of the one or three elements at a pixel; none in a gap.
  [[nodiscard]] std::vector<std::int64_t> elementsAt(std::int64_t x, std::int64_t y) const;

 private:
  [[nodiscard]] std::int64_t elementAt(std::int64_t plane, std::int64_t pixel, std::int64_t colour) const;
  void paintPlane(std::int64_t place, Bitmap& bitmap) const;

  Tensor m_tensor;
  std::int64_t m_height = 0;
  std::int64_t m_width = 0;
  std::int64_t m_interleaved = 1;  ///< channels that lie side by side in each pixel
  bool m_isColour = false;
  std::int64_t m_first = 0;
  std::int64_t m_shown = 0;
  std::int64_t m_columns = 1;
};

}  // namespace fusescope
