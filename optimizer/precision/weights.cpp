#include "optimizer/precision/weights.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <numeric>
#include <ranges>

#include "model/error.h"
#include "model/narrow.h"
#include "model/numeric.h"
#include "optimizer/precision/constants.h"

namespace fusescope::retyping {
namespace {

/// A tensor as [outer, extent, inner] round one of its axes.
struct AroundAxis {
  std::int64_t outer = 1;
  std::int64_t extent = 1;
  std::int64_t inner = 1;

  AroundAxis(const Extents& extents, int axis)
      : outer(elementCount({extents.begin(), extents.begin() + axis})),
        extent(extents[axis]),
        inner(elementCount({extents.begin() + axis + 1, extents.end()})) {}

  /// Where a row of `inner` elements starts.
  [[nodiscard]] std::int64_t row(std::int64_t before, std::int64_t index) const {
    return ((before * extent) + index) * inner;
  }
};

Tensor inFloat32(const Tensor& tensor) {
  if (tensor.type() == ElementType::Float32) return tensor;
  return convertedConstant(tensor, ElementType::Float32, ConstantUse::Number);
}

/// With halves to even, for what is small. std::rint is a call unless the build asks for a newer processor.
float nearestWhole(float value) { return (value + 0x1.8p23F) - 0x1.8p23F; }

float usableScale(float scale) {
  if (!std::isfinite(scale)) throw badInput("a weight that is not finite cannot be quantized");
  return std::isnormal(scale) ? scale : 1;
}

Tensor channelScalesOf(const Tensor& weights, const WeightFormat& format, const std::optional<BiasToFit>& bias) {
  constexpr float largestBiasCode = 0x1p30F;  // leaves room for the sum
  const AroundAxis shape(weights.extents(), format.channelAxis);
  const std::span values = weights.as<float>();
  std::vector<float> scales(shape.extent);
  for (std::int64_t before = 0; before < shape.outer; ++before) {
    for (std::int64_t channel = 0; channel < shape.extent; ++channel) {
      float largest = scales[channel];
      for (const float value : values.subspan(shape.row(before, channel), shape.inner))
        largest = std::isnan(value) ? INFINITY : std::max(largest, std::abs(value));
      scales[channel] = largest;
    }
  }
  for (auto&& [channel, scale] : std::views::enumerate(scales)) {
    scale /= static_cast<float>(format.largestCode);
    if (bias) scale = std::max(scale, std::abs(bias->bias.as<float>()[channel]) / bias->inputScale / largestBiasCode);
    scale = usableScale(scale);
  }
  return Tensor::ofFloats({shape.extent}, scales);
}

/// Moves codes to the next, those first that gain the most for the error that it adds, until the mean error is gone.
void balanceCodes(std::span<const float> exact, std::span<const float> means, std::span<float> codes,
                  float largestCode) {
  constexpr float mostError = 0.75F;
  double excess = 0;
  for (const auto [value, mean, code] : std::views::zip(exact, means, codes)) excess += mean * (code - value);
  const auto stepAt = [&, isOver = excess > 0](std::size_t i) { return isOver == (means[i] > 0) ? -1.0F : 1.0F; };
  std::vector<std::pair<float, std::size_t>> candidates;
  for (std::size_t i = 0; i < codes.size(); ++i) {
    const float error = std::abs(codes[i] + stepAt(i) - exact[i]);
    if (error < mostError && means[i] != 0 && std::abs(codes[i] + stepAt(i)) <= largestCode)
      candidates.emplace_back((error - 0.5F) / std::abs(means[i]), i);
  }
  std::ranges::make_heap(candidates, std::greater());
  for (double left = std::abs(excess); !candidates.empty(); candidates.pop_back()) {
    std::ranges::pop_heap(candidates, std::greater());
    const std::size_t i = candidates.back().second;
    if (2 * left <= std::abs(means[i])) break;
    codes[i] += stepAt(i);
    left -= std::abs(means[i]);
  }
}

/// The mean of what each of a channel's weights multiplies. A convolution's channel reads only those of its group.
void fillMeans(const Extents& extents, const WeightFormat& format, std::int64_t channel, std::span<float> means) {
  const std::int64_t depth = extents[format.depthAxis];
  const std::int64_t channels = extents[format.channelAxis];
  const std::int64_t groups = std::ssize(format.means) / depth;
  if (depth == 1 || groups == 0 || std::ssize(format.means) % depth != 0 || channels % groups != 0) {
    std::ranges::fill(means, 1.0F);
    return;
  }
  const std::int64_t taps = std::ssize(means) / depth;
  const std::int64_t first = channel / (channels / groups) * depth;
  for (std::int64_t i = 0; i < depth; ++i) std::ranges::fill(means.subspan(i * taps, taps), format.means[first + i]);
}

Tensor channelCodesOf(const Tensor& weights, const Tensor& scales, const WeightFormat& format) {
  const AroundAxis shape(weights.extents(), format.channelAxis);
  const std::span values = weights.as<float>();
  const auto largest = static_cast<float>(format.largestCode);
  return Tensor::filled(ElementType::Int8, weights.extents(), [&](std::span<std::byte> bytes) {
    std::vector<float> exact(shape.outer * shape.inner);
    std::vector<float> codes(exact.size());
    std::vector<float> means(exact.size());
    const auto forEachPlace = [&](std::int64_t channel, auto visit) {
      for (std::int64_t before = 0, i = 0; before < shape.outer; ++before) {
        for (std::int64_t after = 0; after < shape.inner; ++after) visit(i++, shape.row(before, channel) + after);
      }
    };
    for (std::int64_t channel = 0; channel < shape.extent; ++channel) {
      const float scale = scales.as<float>()[channel];
      forEachPlace(channel, [&](std::int64_t i, std::int64_t place) { exact[i] = values[place] / scale; });
      std::ranges::transform(exact, codes.begin(),
                             [&](float x) { return std::clamp(nearestWhole(x), -largest, largest); });
      if (format.isBalanced) {
        fillMeans(weights.extents(), format, channel, means);
        balanceCodes(exact, means, codes, largest);
      }
      forEachPlace(channel, [&](std::int64_t i, std::int64_t place) {
        bytes[place] = static_cast<std::byte>(static_cast<std::int8_t>(codes[i]));
      });
    }
  });
}

/// Calls `visit` with the place of each element and that of its block.
template <class Visit>
void forEachInBlocks(const Extents& extents, const WeightFormat& format, Visit visit) {
  const AroundAxis shape(extents, format.depthAxis);
  const std::int64_t blocks = (shape.extent + format.blockSize - 1) / format.blockSize;
  for (std::int64_t before = 0; before < shape.outer; ++before) {
    for (std::int64_t index = 0; index < shape.extent; ++index) {
      const std::int64_t block = ((before * blocks) + (index / format.blockSize)) * shape.inner;
      for (std::int64_t after = 0; after < shape.inner; ++after) visit(shape.row(before, index) + after, block + after);
    }
  }
}

QuantizedWeights quantizeInBlocks(const Tensor& weights, const WeightFormat& format) {
  constexpr float leastCode = -8;
  constexpr float mostCode = 7;
  Extents extents = weights.extents();
  extents[format.depthAxis] = (extents[format.depthAxis] + format.blockSize - 1) / format.blockSize;
  const Tensor scales = Tensor::lazy(ElementType::Float32, extents, [=] {
    const std::span values = weights.as<float>();
    std::vector<float> found(elementCount(extents));
    forEachInBlocks(weights.extents(), format, [&](std::int64_t place, std::int64_t block) {
      const float needed = values[place] / (values[place] < 0 ? leastCode : mostCode);
      found[block] = std::isnan(needed) ? INFINITY : std::max(found[block], needed);
    });
    std::ranges::transform(found, found.begin(), usableScale);
    return Tensor::ofFloats(extents, found);
  });
  const Tensor codes = Tensor::lazy(ElementType::Int4, weights.extents(), [=] {
    const std::span values = weights.as<float>();
    const std::span steps = scales.as<float>();
    return Tensor::filled(ElementType::Int4, weights.extents(), [&](std::span<std::byte> bytes) {
      forEachInBlocks(weights.extents(), format, [&](std::int64_t place, std::int64_t block) {
        const float code = std::clamp(nearestWhole(values[place] / steps[block]), leastCode, mostCode);
        setCode(ElementType::Int4, bytes.data(), place, static_cast<std::uint8_t>(static_cast<int>(code)));
      });
    });
  });
  return {codes, scales};
}

void addBiasCodes(QuantizedWeights& result, const BiasToFit& fit) {
  const Extents extents = result.scales.extents();
  result.biasScales = Tensor::lazy(ElementType::Float32, extents, [=, ofWeights = result.scales] {
    std::vector<float> scales;
    for (const float scale : ofWeights.as<float>()) scales.push_back(scale * fit.inputScale);
    return Tensor::ofFloats(extents, scales);
  });
  result.biasCodes = Tensor::lazy(ElementType::Int32, extents, [=, scales = result.biasScales] {
    std::vector<double> codes;
    for (const auto [value, scale] : std::views::zip(fit.bias.as<float>(), scales.as<float>()))
      codes.push_back(value == 0 ? 0 : std::nearbyint(static_cast<double>(value) / scale));
    return tensorOfReals(ElementType::Int32, extents, codes);
  });
}

}  // namespace

QuantizedWeights quantizeWeights(const Tensor& weights, const WeightFormat& format,
                                 const std::optional<BiasToFit>& bias) {
  const Tensor wide = inFloat32(weights);
  if (format.blockSize > 0) return quantizeInBlocks(wide, format);
  std::optional<BiasToFit> fit = bias;
  if (fit) fit->bias = inFloat32(fit->bias);
  const Tensor scales = Tensor::lazy(ElementType::Float32, {weights.extents()[format.channelAxis]},
                                     [=] { return channelScalesOf(wide, format, fit); });
  QuantizedWeights result{
      Tensor::lazy(ElementType::Int8, weights.extents(), [=] { return channelCodesOf(wide, scales, format); }), scales};
  if (fit) addBiasCodes(result, *fit);
  return result;
}

Tensor transposedMatrix(const Tensor& matrix) {
  const std::int64_t rows = matrix.extents()[0];
  const std::int64_t columns = matrix.extents()[1];
  return Tensor::lazy(matrix.type(), {columns, rows}, [=] {
    const std::int64_t size = byteSize(matrix.type());
    const std::byte* from = matrix.bytes().data();
    return Tensor::filled(matrix.type(), {columns, rows}, [&](std::span<std::byte> bytes) {
      for (std::int64_t row = 0; row < rows; ++row) {
        for (std::int64_t column = 0; column < columns; ++column)
          std::memcpy(&bytes[((column * rows) + row) * size], from + (((row * columns) + column) * size), size);
      }
    });
  });
}

}  // namespace fusescope::retyping
