#include "profiler/preprocessing_preview.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "model/inference.h"
#include "model/lowering.h"
#include "optimizer/preprocessing/nodes.h"
#include "profiler/samples/pixels.h"
#include "profiler/samples/resizing.h"

namespace fusescope {
namespace {

/// Bars of colour over a ramp of grey, and a ring that shows any stretching.
Bitmap testCard(ImageSize size) {
  constexpr auto bars =
      std::to_array<std::array<std::uint8_t, 3>>({{214, 64, 56}, {236, 190, 66}, {72, 168, 92}, {58, 108, 212}});
  const auto [width, height] = size;
  const double radius = 0.34 * static_cast<double>(std::min(width, height));
  Bitmap card{width, height};
  for (std::int64_t y = 0; y < height; ++y) {
    for (std::int64_t x = 0; x < width; ++x) {
      const double fromRing = std::abs((std::hypot((2 * x) + 1 - width, (2 * y) + 1 - height) / 2) - radius);
      const double whiteness = std::clamp((0.05 * radius) + 0.5 - fromRing, 0.0, 1.0);
      for (const std::uint8_t bar : bars[x * std::ssize(bars) / width]) {
        const std::int64_t level = 4 * y < 3 * height ? bar : 256 * x / width;
        card.bytes.push_back(static_cast<std::uint8_t>(std::lerp(level, 255, whiteness)));
      }
      card.bytes.push_back(255);
    }
  }
  return card;
}

/// One that gives what it takes: a single image, channels first.
Model modelOfInput(const ImageInput& input) {
  const auto side = [&](std::int64_t size) { return input.size.isGiven() ? Dim(size) : Dim(); };
  const TensorType type{input.type, Shape{1, input.channels, side(input.size.height), side(input.size.width)}};
  Graph graph{.nodes = {{.op = "Identity", .inputs = {0}, .outputs = {1}, .origins = {NodePath{{0}}}}},
              .values = {{.name = "image", .type = type, .declared = type}, {.name = "result"}},
              .inputs = {0},
              .outputs = {1}};
  graph.link();
  return inferTypes({.graph = std::make_shared<const Graph>(std::move(graph)), .opsets = {{"", 18}}, .irVersion = 8});
}

Bitmap pictureOfResult(const std::vector<double>& values, const Extents& extents, const Preprocessing& steps) {
  const auto ofChannel = [](const std::vector<float>& list, std::int64_t channel, float otherwise) {
    return list.empty() ? otherwise : list[channel % list.size()];
  };
  Bitmap picture{extents[3], extents[2]};
  const std::int64_t pixels = picture.width * picture.height;
  for (std::int64_t pixel = 0; pixel < pixels; ++pixel) {
    for (std::int64_t colour = 0; colour < 3; ++colour) {
      const std::int64_t channel = colour % extents[1];
      const double level = (values[(channel * pixels) + pixel] * ofChannel(steps.deviation, channel, 1)) +
                           ofChannel(steps.mean, channel, 0);
      picture.bytes.push_back(static_cast<std::uint8_t>(level > 0 ? std::lround(std::min(level, 255.0)) : 0));
    }
    picture.bytes.push_back(255);
  }
  return picture;
}

}  // namespace

PreprocessingPreview previewPreprocessing(const ImageInput& input, const Preprocessing& steps, const Bitmap& picture,
                                          const std::string& resize) {
  PreprocessingPreview preview{fittedTo(steps, input)};
  const ImageSize size = preview.steps.size;
  preview.source = picture.bytes.empty() ? testCard(size)
                                         : fitted(picture, size.width, size.height, resize == "none" ? "pad" : resize);
  const Tensor bytes = pixelsOf(preview.source, steps);
  const Model model = withPreprocessing(modelOfInput(input), {{"image", preview.steps.toString()}});
  const Tensor result = evaluateModel(model, {&bytes, 1}).at(0);
  const std::vector<double> values = result.toDoubles();
  preview.result = pictureOfResult(values, result.extents(), steps);
  preview.least = std::ranges::min(values);
  preview.most = std::ranges::max(values);

  const auto typeOf = [&](const Tensor& tensor, bool movesChannels) {
    Shape shape(std::from_range, tensor.extents());
    shape[0] = input.batch;
    if (movesChannels) std::ranges::rotate(shape.begin() + 1, shape.begin() + 2, shape.end());
    return TensorType{tensor.type(), shape}.toString();
  };
  preview.sourceType = typeOf(bytes, false);
  preview.resultType = typeOf(result, input.hasChannelsLast);
  return preview;
}

}  // namespace fusescope
