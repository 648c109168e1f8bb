// Pools over regions of interest. How much each region reads depends on its size, so they run on the host.

#include <algorithm>
#include <cmath>
#include <limits>

#include "model/numeric.h"
#include "model/ops/computation.h"

namespace fusescope::ops {
namespace {

constexpr std::int64_t mostSamplesPerBin = 4096;  // along one axis

/// The channel planes of the first input, in float32 or float64.
template <class Real>
class Planes {
 public:
  static constexpr ElementType type = sizeof(Real) == 4 ? ElementType::Float32 : ElementType::Float64;

  explicit Planes(const Computation& call) : m_call(call), m_tensor(convertedTo(type, call.tensor(0))) {}

  [[nodiscard]] std::int64_t height() const { return m_tensor.extents()[2]; }
  [[nodiscard]] std::int64_t width() const { return m_tensor.extents()[3]; }
  [[nodiscard]] const Real* at(std::int64_t image, std::int64_t channel) const {
    const Extents& extents = m_tensor.extents();
    m_call.require(image >= 0 && image < extents[0], "a region is in image {}, but there are {}", image, extents[0]);
    return m_tensor.as<Real>().data() + (((image * extents[1]) + channel) * height() * width());
  }

 private:
  const Computation& m_call;
  Tensor m_tensor;
};

/// Along one axis: the two pixels that a sample lies between, and their weights.
template <class Real>
struct BinSample {
  std::int64_t low = 0;
  std::int64_t high = 0;
  Real lowWeight = 0;
  Real highWeight = 0;
};

template <class Real>
using Bin = std::vector<BinSample<Real>>;

/// Corners are pixel centres before opset 16, and a region is then at least one pixel wide.
template <class Real>
std::vector<Bin<Real>> binsAlong(const Call& call, Real from, Real to, std::int64_t count, std::int64_t size) {
  const bool shifts =
      call.text("coordinate_transformation_mode", call.opset() < 16 ? "" : "half_pixel") == "half_pixel";
  const auto scale = static_cast<Real>(call.real("spatial_scale", 1));
  const Real shift = shifts ? 0.5 : 0;
  const Real start = (from * scale) - shift;
  const Real length = (to * scale) - shift - start;
  const Real step = (shifts ? length : std::max<Real>(length, 1)) / static_cast<Real>(count);
  const std::int64_t stated = call.integer("sampling_ratio", 0);
  const std::int64_t samples = stated > 0 ? stated : truncated(std::ceil(step));
  call.require(samples <= mostSamplesPerBin, "a bin would take {} samples along one axis", samples);
  std::vector<Bin<Real>> bins(count);
  for (std::int64_t bin = 0; bin < count; ++bin) {
    for (std::int64_t i = 0; i < samples; ++i) {
      const Real x = start + (static_cast<Real>(bin) * step) +
                     ((static_cast<Real>(i) + Real(0.5)) * step / static_cast<Real>(samples));
      BinSample<Real>& sample = bins[bin].emplace_back();
      if (std::isnan(x) || x < -1 || x > static_cast<Real>(size)) continue;
      const Real inside = std::clamp<Real>(x, 0, static_cast<Real>(size - 1));
      const std::int64_t low = std::min(truncated(inside), size - 1);
      const Real past = inside - static_cast<Real>(low);
      sample = {low, std::min(low + 1, size - 1), 1 - past, past};
    }
  }
  return bins;
}

/// ONNX takes the maximum over the weighted corners, and not over the samples that they add up to.
template <class Real>
Real pooledBin(const Real* plane, std::int64_t width, const Bin<Real>& rows, const Bin<Real>& columns, bool averages) {
  if (rows.empty() || columns.empty()) return 0;
  Real total = averages ? 0 : -std::numeric_limits<Real>::infinity();
  for (const BinSample<Real>& y : rows) {
    for (const BinSample<Real>& x : columns) {
      const Real a = plane[(y.low * width) + x.low] * (y.lowWeight * x.lowWeight);
      const Real b = plane[(y.low * width) + x.high] * (y.lowWeight * x.highWeight);
      const Real c = plane[(y.high * width) + x.low] * (y.highWeight * x.lowWeight);
      const Real d = plane[(y.high * width) + x.high] * (y.highWeight * x.highWeight);
      total = averages ? total + (a + b + c + d) : std::max({total, a, b, c, d});
    }
  }
  return averages ? total / static_cast<Real>(rows.size() * columns.size()) : total;
}

void inferRoiAlign(Inference& call) {
  requireFloats(call);
  const std::string mode = call.text("mode", "avg");
  call.require(mode == "avg" || mode == "max", "there is no mode '{}'", mode);
  const Shape& x = call.shape(0, 4);
  call.require(x[2] != 0 && x[3] != 0, "its images are empty");
  const Dim regions =
      call.unified(call.shape(1, 2)[0], call.shape(2, 1)[0], "the numbers of regions and of batch indices");
  call.requireShape(1, {regions, 4});
  call.setShape({regions, x[1], call.integer("output_height", 1), call.integer("output_width", 1)});
}

template <class Real>
Tensor alignedRegions(const Computation& call) {
  const Planes<Real> planes(call);
  const Extents extents = call.resultExtents();
  const std::vector<double> corners = call.tensor(1).toDoubles();
  const Extents images = call.tensor(2).toIntegers();
  const bool averages = call.text("mode", "avg") == "avg";
  return Tensor::filled(Planes<Real>::type, extents, [&](std::span<std::byte> bytes) {
    auto* next = reinterpret_cast<Real*>(bytes.data());
    for (std::int64_t region = 0; !bytes.empty() && region < extents[0]; ++region) {
      const auto corner = [&](int which) { return static_cast<Real>(corners[(region * 4) + which]); };
      const auto rows = binsAlong(call, corner(1), corner(3), extents[2], planes.height());
      const auto columns = binsAlong(call, corner(0), corner(2), extents[3], planes.width());
      for (std::int64_t channel = 0; channel < extents[1]; ++channel) {
        const Real* plane = planes.at(images[region], channel);
        for (const Bin<Real>& row : rows) {
          for (const Bin<Real>& column : columns) *next++ = pooledBin(plane, planes.width(), row, column, averages);
        }
      }
    }
  });
}

std::vector<Tensor> computeRoiAlign(const Computation& call) {
  const ElementType type = call.element(0);
  return {type == ElementType::Float64 ? alignedRegions<double>(call) : convertedTo(type, alignedRegions<float>(call))};
}

void inferMaxRoiPool(Inference& call) {
  requireFloats(call);
  const Extents pooled = call.integers("pooled_shape");
  call.require(pooled.size() == 2, "'pooled_shape' has {} entries, not 2", pooled.size());
  call.requireShape(1, {Dim(), 5});
  call.setShape({call.shape(1)[0], call.shape(0, 4)[1], pooled[0], pooled[1]});
}

/// The pixels of each bin along one axis. The region's corners are rounded to pixels, and both belong to it.
std::vector<kernel::Interval> pixelBins(const Call& call, double from, double to, std::int64_t count,
                                        std::int64_t size) {
  const auto pixel = [&](double x) { return std::round(static_cast<float>(x * call.real("spatial_scale", 1))); };
  const float start = pixel(from);
  const float step = std::max(pixel(to) - start + 1, 1.0F) / static_cast<float>(count);
  const auto inside = [&](float x) { return std::clamp<std::int64_t>(truncated(start + x), 0, size); };
  std::vector<kernel::Interval> bins(count);
  for (std::int64_t bin = 0; bin < count; ++bin) {
    bins[bin] = {inside(std::floor(static_cast<float>(bin) * step)),
                 inside(std::ceil(static_cast<float>(bin + 1) * step)) - 1};
  }
  return bins;
}

double greatestIn(const double* plane, std::int64_t width, kernel::Interval rows, kernel::Interval columns) {
  if (rows.size() <= 0 || columns.size() <= 0) return 0;
  double greatest = -std::numeric_limits<double>::infinity();
  for (std::int64_t y = rows.first; y <= rows.last; ++y)
    greatest = std::max(greatest, std::ranges::max(std::span(plane + (y * width) + columns.first, columns.size())));
  return greatest;
}

std::vector<Tensor> computeMaxRoiPool(const Computation& call) {
  const Planes<double> planes(call);
  const Extents extents = call.resultExtents();
  const std::vector<double> regions = call.tensor(1).toDoubles();
  std::vector<double> pooled;
  pooled.reserve(elementCount(extents));
  for (std::span rest(regions); !rest.empty(); rest = rest.subspan(5)) {
    const auto rows = pixelBins(call, rest[2], rest[4], extents[2], planes.height());
    const auto columns = pixelBins(call, rest[1], rest[3], extents[3], planes.width());
    for (std::int64_t channel = 0; channel < extents[1]; ++channel) {
      const double* plane = planes.at(truncated(rest[0]), channel);
      for (const kernel::Interval row : rows) {
        for (const kernel::Interval column : columns) pooled.push_back(greatestIn(plane, planes.width(), row, column));
      }
    }
  }
  return {tensorOfReals(call.element(0), extents, pooled)};
}

}  // namespace

Operators regionOperators() {
  return {
      computedBy(computeRoiAlign, {.name = "RoiAlign", .infer = inferRoiAlign}),
      computedBy(computeMaxRoiPool, {.name = "MaxRoiPool", .infer = inferMaxRoiPool}),
  };
}

}  // namespace fusescope::ops
