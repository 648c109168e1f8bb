#include "model/ops/window.h"

#include <algorithm>

#include "model/ops/tables.h"

namespace fusescope::ops {

std::vector<Window> kernelWindows(const Call& call, const Shape& taps) {
  const std::size_t axes = taps.size();
  call.require(axes > 0, "its kernel has no axes");
  const auto list = [&](std::string_view name, std::size_t length, std::int64_t least) {
    Extents values = call.integers(name);
    if (values.empty()) values.assign(length, least);
    call.require(values.size() == length, "'{}' has {} entries, not {}", name, values.size(), length);
    call.require(std::ranges::min(values) >= least && std::in_range<int>(std::ranges::max(values)),
                 "'{}' is out of range", name);
    return values;
  };
  const Extents strides = list("strides", axes, 1);
  const Extents dilations = list("dilations", axes, 1);
  const Extents pads = list("pads", 2 * axes, 0);
  std::vector<Window> windows;
  for (std::size_t axis = 0; axis < axes; ++axis) {
    call.require(taps[axis].number().value_or(1) > 0, "its kernel is empty");
    windows.push_back({taps[axis], strides[axis], dilations[axis], pads[axis], pads[axes + axis]});
  }
  return windows;
}

std::vector<Window> statedWindows(const Call& call, const Shape& taps) {
  call.require(call.shape(0).size() == taps.size() + 2, "its input has {} axes, but its kernel has {}", call.rank(0),
               taps.size());
  return kernelWindows(call, taps);
}

std::vector<Window> slidingWindows(const Call& call, const Shape& taps) {
  std::vector<Window> windows = statedWindows(call, taps);
  const std::string mode = call.text("auto_pad", "NOTSET");
  const bool same = mode == "SAME_UPPER" || mode == "SAME_LOWER";
  call.require(same || mode == "VALID" || mode == "NOTSET" || mode.empty(), "there is no auto_pad '{}'", mode);
  const bool roundsUp = call.flag("ceil_mode");
  for (std::size_t axis = 0; axis < windows.size(); ++axis) {
    Window& w = windows[axis];
    const Dim& size = call.shape(0)[axis + 2];
    if (same) {
      w.outputSize = ((size - 1) / w.stride) + 1;
      const Dim total = Dim::max(((w.outputSize - 1) * w.stride) + w.span() - size, 0);
      w.padBefore = (total + (mode == "SAME_LOWER" ? 1 : 0)) / 2;
      w.padAfter = total - w.padBefore;
      continue;
    }
    if (mode == "VALID") w.padBefore = w.padAfter = 0;
    Dim lastStart = size + w.padBefore + w.padAfter - w.span();
    // Rounding up adds no window that starts past the input.
    if (roundsUp) lastStart = Dim::min(lastStart + (w.stride - 1), size + w.padBefore - 1);
    call.require(lastStart.number().value_or(0) >= 0, "its kernel is larger than axis {} of its padded input",
                 axis + 2);
    w.outputSize = (lastStart / w.stride) + 1;
  }
  return windows;
}

std::vector<Window> poolWindows(const Call& call) {
  return slidingWindows(call, shapeOf(call.integers("kernel_shape")));
}

std::vector<Window> transposedWindows(const Call& call, const Shape& taps) {
  std::vector<Window> windows = statedWindows(call, taps);
  const Extents extra = call.integers("output_padding", Extents(windows.size()));
  const Extents wanted = call.integers("output_shape");
  const std::string mode = call.text("auto_pad", "NOTSET");
  call.require(extra.size() == windows.size() && (wanted.empty() || wanted.size() >= windows.size()),
               "'output_padding' or 'output_shape' has the wrong length");
  for (std::size_t axis = 0; axis < windows.size(); ++axis) {
    Window& w = windows[axis];
    const Dim& size = call.shape(0)[axis + 2];
    const Dim full = ((size - 1) * w.stride) + w.span() + extra[axis];
    w.outputSize = full - w.padBefore - w.padAfter;
    if (!wanted.empty() || mode.starts_with("SAME")) {
      w.outputSize = wanted.empty() ? size * w.stride : Dim(wanted[wanted.size() - windows.size() + axis]);
      w.padBefore = (Dim::max(full - w.outputSize, 0) + (mode == "SAME_UPPER" ? 0 : 1)) / 2;
    }
    w.padAfter = full - extra[axis] - w.outputSize - w.padBefore;
  }
  return windows;
}

std::vector<double> tapsAveraged(const Call& call, const Window& w, std::int64_t size) {
  const bool countsPadding = call.flag("count_include_pad");
  const std::int64_t first = countsPadding ? -fixed(w.padBefore) : 0;
  const std::int64_t end = size + (countsPadding ? fixed(w.padAfter) : 0);
  std::vector<double> counts(tableSize({fixed(w.outputSize)}));
  for (std::int64_t i = 0; i < std::ssize(counts); ++i) {
    const std::int64_t start = (i * w.stride) - fixed(w.padBefore);
    const auto tapsBefore = [&](std::int64_t limit) {
      return std::clamp<std::int64_t>(kernel::ceilDiv(limit - start, w.dilation), 0, fixed(w.taps));
    };
    counts[i] = static_cast<double>(tapsBefore(end) - tapsBefore(first));
  }
  return counts;
}

Shape windowedShape(const Call& call, const Dim& channels, const std::vector<Window>& windows) {
  Shape shape{call.shape(0)[0], channels};
  for (const Window& window : windows) shape.push_back(window.outputSize);
  return shape;
}

Dim convolutionMacs(const Inference& call) { return call.resultCount() * productOf(call.shape(1), 1); }

std::int64_t fixed(const Dim& size) {
  const auto number = size.number();
  if (!number) throw badInput("a size is too large");
  return *number;
}

Taps tapsAround(Builder& builder, const std::vector<Window>& windows, std::span<const Index> output) {
  Taps taps;
  for (std::size_t axis = 0; axis < windows.size(); ++axis) {
    const Window& w = windows[axis];
    const Index tap = taps.counters.emplace_back(builder.counter(fixed(w.taps)));
    taps.positions.push_back((output[axis] * w.stride) + (tap * w.dilation) - fixed(w.padBefore));
  }
  return taps;
}

Expr paddedLoad(const Builder& builder, StageId image, const Index& n, const Index& channel, const Point& positions,
                const Expr& padding) {
  const Extents extents = builder.extentsOf(image);
  Point point{n, channel};
  point.append_range(positions);
  const Expr inside = kernel::cast(padding->type, builder.load(image, point));
  return kernel::guard(positions, Extents(extents.begin() + 2, extents.end()), inside, padding);
}

}  // namespace fusescope::ops
