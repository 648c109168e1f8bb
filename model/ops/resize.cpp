// Resize and Upsample, one axis at a time, from tables of where each output position reads.

#include <algorithm>
#include <cmath>
#include <numeric>

#include "model/numeric.h"
#include "model/ops/operator.h"
#include "model/ops/tables.h"

namespace fusescope::ops {
namespace {

struct AxisScale {
  Dim size;  ///< of the output
  double scale = 1;
  /// The part of the input that `tf_crop_and_resize` shows.
  double start = 0;
  double end = 1;
};

/// Upsample, and Resize at opset 10, have no `roi` input and only one way to map coordinates.
bool isLegacyResize(const Call& call) { return call.node().is("Upsample") || call.opset() < 11; }

Dim scaledSize(const Dim& size, double scale) {
  if (const auto number = size.number()) return truncated(static_cast<float>(*number) * static_cast<float>(scale));
  if (scale == std::floor(scale)) return size * truncated(scale);
  return 1 / scale == std::floor(1 / scale) ? size / truncated(1 / scale) : Dim();
}

std::vector<AxisScale> scalesFromSizes(const Call& call, const Shape& from) {
  const Shape sizes = call.dims(3).value_or(Shape(from.size()));
  call.require(sizes.size() == from.size(), "it has {} sizes for {} axes", sizes.size(), from.size());
  const auto real = [](const Dim& size) { return static_cast<double>(size.number().value_or(1)); };
  std::vector<AxisScale> scales(from.size());
  for (std::size_t i = 0; i < from.size(); ++i) scales[i] = {sizes[i], real(sizes[i]) / real(from[i])};

  const std::string policy = call.text("keep_aspect_ratio_policy", "stretch");
  if (policy == "stretch" || scales.empty()) return scales;
  if (!numbersOf(from) || !numbersOf(sizes)) return std::vector<AxisScale>(from.size());
  const auto [least, most] = std::ranges::minmax(scales, {}, &AxisScale::scale);
  const double common = policy == "not_larger" ? least.scale : most.scale;
  for (std::size_t i = 0; i < from.size(); ++i) scales[i] = {truncated((real(from[i]) * common) + 0.5), common};
  return scales;
}

std::string transformationOf(const Call& call) {
  return isLegacyResize(call) ? "asymmetric" : call.text("coordinate_transformation_mode", "half_pixel");
}

bool cropsToRegion(const Call& call) { return transformationOf(call) == "tf_crop_and_resize"; }

/// Two attributes before opset 7, one up to opset 8, and an input from then on.
std::optional<std::vector<double>> factorsOf(const Call& call) {
  if (call.opset() < 7) return std::vector{1.0, 1.0, call.real("height_scale", 1), call.real("width_scale", 1)};
  const auto* stated = call.find<std::vector<float>>("scales");
  return stated ? std::vector<double>(stated->begin(), stated->end()) : call.reals(isLegacyResize(call) ? 1 : 2);
}

std::vector<AxisScale> scalesAsGiven(const Call& call, const Shape& from) {
  const auto factors = factorsOf(call);
  std::vector<AxisScale> scales(from.size());
  if (!factors) return scales;
  call.require(factors->size() == from.size(), "it has {} scales for {} axes", factors->size(), from.size());
  for (std::size_t i = 0; i < from.size(); ++i) {
    call.require((*factors)[i] > 0, "a scale is not positive");
    scales[i] = {scaledSize(from[i], (*factors)[i]), (*factors)[i]};
  }
  return scales;
}

/// One for each axis of the input.
std::vector<AxisScale> axisScalesOf(const Call& call) {
  Extents axes(call.rank(0));
  std::ranges::iota(axes, 0);
  axes = call.integers("axes", axes);
  Shape from;
  for (const std::int64_t axis : axes) from.push_back(call.shape(0)[call.axis(axis, call.rank(0))]);
  const bool hasSizes = call.has(3) && productOf(call.shape(3)) != 0;
  std::vector<AxisScale> listed = hasSizes ? scalesFromSizes(call, from) : scalesAsGiven(call, from);
  if (const auto region = cropsToRegion(call) ? call.reals(1) : std::nullopt) {
    call.require(region->size() == 2 * axes.size(), "its region has {} numbers for {} axes", region->size(),
                 axes.size());
    for (std::size_t i = 0; i < axes.size(); ++i) {
      listed[i].start = (*region)[i];
      listed[i].end = (*region)[axes.size() + i];
    }
  }
  std::vector<AxisScale> scales;
  for (const Dim& size : call.shape(0)) scales.push_back({size});
  for (std::size_t i = 0; i < axes.size(); ++i) scales[call.axis(axes[i], call.rank(0))] = listed[i];
  return scales;
}

void inferResize(Inference& call) {
  Shape shape;
  for (const AxisScale& axis : axisScalesOf(call)) shape.push_back(axis.size);
  call.setShape(std::move(shape));
}

/// Where each output position lies in the input.
std::vector<double> sourceCoordinates(const Call& call, std::int64_t from, std::int64_t to, const AxisScale& axis) {
  const std::string mode = transformationOf(call);
  const double scale = axis.scale;
  const auto in = static_cast<double>(from);
  const auto out = static_cast<double>(to);
  const auto coordinate = [&](double x) -> double {
    if (mode == "asymmetric") return x / scale;
    if (mode == "align_corners") return to == 1 ? 0 : x * (in - 1) / (out - 1);
    if (mode == "tf_crop_and_resize") {
      const double along = to == 1 ? 0.5 : x / (out - 1);
      return static_cast<float>(std::lerp(axis.start, axis.end, along) * (in - 1));
    }
    if (mode == "tf_half_pixel_for_nn") return (x + 0.5) / scale;
    const double centred = ((x + 0.5) / scale) - 0.5;
    if (mode == "pytorch_half_pixel") return to == 1 ? 0 : centred;
    if (mode == "half_pixel_symmetric") return centred + (in / 2 * (1 - (out / (scale * in))));
    call.require(mode == "half_pixel", "there is no coordinate transformation '{}'", mode);
    return centred;
  };
  std::vector<double> coordinates(tableSize({to}));
  for (std::int64_t i = 0; i < to; ++i) coordinates[i] = coordinate(static_cast<double>(i));
  return coordinates;
}

std::int64_t nearestTo(double exact, std::string_view rounding) {
  const double x = static_cast<float>(exact);  // a coordinate that is meant to be whole, or half, then is
  if (rounding == "floor") return truncated(std::floor(x));
  if (rounding == "ceil") return truncated(std::ceil(x));
  return truncated(rounding == "round_prefer_ceil" ? std::floor(x + 0.5) : std::ceil(x - 0.5));
}

Index tabulated(Builder& b, const Extents& table, const Index& at, std::int64_t extent) {
  return Index::fromData(b.load(b.constantStage(Tensor::ofIntegers({std::ssize(table)}, table)), {at}), extent);
}

/// Plain repetition needs no table, which makes the common upsampling a view.
Index nearestIndex(Builder& b, const std::vector<double>& coordinates, const Index& at, std::int64_t from) {
  const std::int64_t to = std::ssize(coordinates);
  const char* legacyRounding = to < from ? "ceil" : "floor";
  const std::string rounding = isLegacyResize(b) ? legacyRounding : b.text("nearest_mode", "round_prefer_floor");
  const std::int64_t repeats = std::max<std::int64_t>(to / from, 1);
  Extents table(to);
  bool repeated = true;
  for (std::int64_t i = 0; i < to; ++i) {
    table[i] = std::clamp<std::int64_t>(nearestTo(coordinates[i], rounding), 0, from - 1);
    repeated = repeated && table[i] == i / repeats;
  }
  return repeated ? at / repeats : tabulated(b, table, at, from);
}

double filterWeight(const Call& call, double distance, bool cubic) {
  if (!cubic) return std::max(1 - distance, 0.0);
  const double a = call.real("cubic_coeff_a", -0.75);
  if (distance <= 1) return ((((a + 2) * distance) - (a + 3)) * distance * distance) + 1;
  return distance < 2 ? a * (distance - 1) * (distance - 2) * (distance - 2) : 0;
}

/// Antialiasing widens the filter by as much as the axis shrinks.
StageId interpolated(Builder& b, StageId source, std::size_t axis, const std::vector<double>& coordinates, double scale,
                     bool cubic) {
  const std::int64_t from = b.extentsOf(source)[axis];
  const double narrowing = b.flag("antialias") ? std::min(scale, 1.0) : 1;
  b.require(narrowing > 1e-9, "it cannot antialias at a scale of {}", scale);
  const std::int64_t reach = truncated(std::ceil((cubic ? 2 : 1) / narrowing));
  const bool excludesOutside = b.flag("exclude_outside");
  Extents positions;
  std::vector<double> weights;
  weights.reserve(tableSize({std::ssize(coordinates), 2 * reach}));
  for (const double x : coordinates) {
    for (std::int64_t tap = 1 - reach; tap <= reach; ++tap) {
      const double position = std::floor(x) + static_cast<double>(tap);
      positions.push_back(std::clamp<std::int64_t>(truncated(position), 0, from - 1));
      const bool excluded = excludesOutside && positions.back() != truncated(position);
      weights.push_back(excluded ? 0 : filterWeight(b, std::abs(position - x) * narrowing, cubic));
    }
    const auto own = std::span(weights).last(2 * reach);
    const double total = std::reduce(own.begin(), own.end());
    for (double& weight : own) weight /= total;
  }
  Extents extents = b.extentsOf(source);
  extents[axis] = std::ssize(coordinates);
  Point at = axesOf(extents);
  const Variable tap = b.counter(2 * reach);
  const Index entry = (at[axis] * tap.extent) + tap;
  at[axis] = tabulated(b, positions, entry, from);
  Expr x = widened(b.load(source, at));
  if (!isFloat(x->type)) x = kernel::cast(byteSize(x->type) <= 2 ? ElementType::Float32 : ElementType::Float64, x);
  const StageId table = b.constantStage(tensorOfReals(x->type, {std::ssize(weights)}, weights));
  return b.stage(extents, kernel::reduce(Op::Add, {tap}, x * b.load(table, {entry})));
}

/// Interpolated integers are rounded, and stay within their type.
Expr asElement(const Expr& value, ElementType type) {
  if (isFloat(type) || value->type == type) return kernel::cast(type, value);
  const auto bound = [&](Op combine) { return kernel::cast(value->type, kernel::identityOf(combine, type)); };
  return kernel::cast(type, apply(Op::Min, apply(Op::Max, apply(Op::Round, value), bound(Op::Max)), bound(Op::Min)));
}

/// The output positions whose coordinates lie inside the input, which form one stretch.
kernel::Interval stretchInside(const std::vector<double>& coordinates, std::int64_t from) {
  const auto isInside = [&](double x) { return x >= 0 && x <= static_cast<double>(from - 1); };
  const std::int64_t first = std::ranges::find_if(coordinates, isInside) - coordinates.begin();
  return {first, first + std::ranges::count_if(coordinates, isInside) - 1};
}

void lowerResize(Builder& b) {
  const std::string mode = b.text("mode", "nearest");
  b.require(mode == "nearest" || mode == "linear" || mode == "bilinear" || mode == "cubic", "there is no mode '{}'",
            mode);
  b.require(elementCount(b.extents(0)) > 0, "its input is empty");
  const std::vector<AxisScale> scales = axisScalesOf(b);
  StageId stage = b.stageOf(0);
  Point at = b.axes();
  Point inRegion;
  Extents regionSizes;
  for (std::size_t axis = 0; axis < at.size(); ++axis) {
    const std::int64_t from = b.extents(0)[axis];
    const auto coordinates = sourceCoordinates(b, from, b.resultExtents()[axis], scales[axis]);
    if (scales[axis].scale == 1 && scales[axis].start == 0 && scales[axis].end == 1) continue;
    if (cropsToRegion(b)) {
      const kernel::Interval inside = stretchInside(coordinates, from);
      inRegion.push_back(at[axis] - inside.first);
      regionSizes.push_back(inside.size());
    }
    if (mode == "nearest") {
      at[axis] = nearestIndex(b, coordinates, at[axis], from);
    } else {
      stage = interpolated(b, stage, axis, coordinates, scales[axis].scale, mode == "cubic");
    }
  }
  const Expr beyond = kernel::constant(b.element(0), b.real("extrapolation_value", 0));
  const Expr resized = kernel::guard(inRegion, regionSizes, asElement(b.load(stage, at), b.element(0)), beyond);
  b.result(mode != "nearest" && resized->op == Op::Load ? stage : b.stage(b.resultExtents(), resized));
}

}  // namespace

Operators resizeOperators() {
  return {
      {.name = "Resize",
       .infer = inferResize,
       .lower = lowerResize,
       .shaping = {1, 2, 3},
       .harmless = {"antialias", "cubic_coeff_a", "exclude_outside", "keep_aspect_ratio_policy", "nearest_mode"},
       .note = "`align_corners` spans the whole-number "
               "output size, as in PyTorch and ONNX Runtime"},
      {.name = "Upsample", .infer = inferResize, .lower = lowerResize, .shaping = {1}},
  };
}

}  // namespace fusescope::ops
