#pragma once

#include <vector>

#include "model/ops/builder.h"

namespace fusescope::ops {

/// How the kernel of a convolution or a pool slides along one spatial axis.
struct Window {
  Dim taps;
  std::int64_t stride = 1;
  std::int64_t dilation = 1;
  Dim padBefore = 0;
  Dim padAfter = 0;
  Dim outputSize;

  /// From the first tap to the last.
  [[nodiscard]] Dim span() const { return ((taps - 1) * dilation) + 1; }
};

/// One for each axis of the kernel, with the strides, dilations and pads that the attributes state.
std::vector<Window> kernelWindows(const Call& call, const Shape& taps);
/// The same, for a kernel that has the spatial axes of the first input.
std::vector<Window> statedWindows(const Call& call, const Shape& taps);
/// The same after `auto_pad` and `ceil_mode`, with their output sizes.
std::vector<Window> slidingWindows(const Call& call, const Shape& taps);
/// The same, for the kernel in `kernel_shape`.
std::vector<Window> poolWindows(const Call& call);
/// Those of a ConvTranspose, after `auto_pad` and `output_shape`, with their output sizes.
std::vector<Window> transposedWindows(const Call& call, const Shape& taps);
/// For each output position along an input axis of this size, how many taps an AveragePool divides by.
std::vector<double> tapsAveraged(const Call& call, const Window& w, std::int64_t size);
/// [N, channels, the output sizes...]
Shape windowedShape(const Call& call, const Dim& channels, const std::vector<Window>& windows);
/// Of a convolution whose second input is its weights.
Dim convolutionMacs(const Inference& call);

/// The number that a size is, once the model is specialized.
std::int64_t fixed(const Dim& size);

/// A counter for each axis of the kernel, and the spatial position in the input that they reach.
struct Taps {
  std::vector<Variable> counters;
  Point positions;
};
Taps tapsAround(Builder& builder, const std::vector<Window>& windows, std::span<const Index> output);

/// Element [n, channel, positions...] of an image, or `padding` outside it.
Expr paddedLoad(const Builder& builder, StageId image, const Index& n, const Index& channel, const Point& positions,
                const Expr& padding);

}  // namespace fusescope::ops
