// Fourier transforms and the mel scale. They run on the host, in float64.

#include <algorithm>
#include <cmath>

#include "model/numeric.h"
#include "model/ops/computation.h"
#include "model/ops/fourier.h"

namespace fusescope::ops {
namespace {

using Sample = FourierTransform::Complex;

constexpr std::int64_t longestTransform = 1 << 26;

/// Numbers in ones, if they are real, or else in pairs.
struct Samples {
  std::vector<double> numbers;
  bool isComplex = false;

  [[nodiscard]] Sample operator[](std::int64_t i) const {
    return isComplex ? Sample(numbers[2 * i], numbers[(2 * i) + 1]) : Sample(numbers[i]);
  }
  void set(std::int64_t i, Sample sample) {
    numbers[isComplex ? 2 * i : i] = sample.real();
    if (isComplex) numbers[(2 * i) + 1] = sample.imag();
  }
};

void requireSamples(const Call& call, const Dim& parts) {
  requireFloats(call);
  call.require(!differ(parts, 1) || !differ(parts, 2), "its last axis has size {}, not 1 or 2", parts.toString());
}

Dim checkedLength(const Call& call, const Dim& length) {
  const std::int64_t number = length.number().value_or(1);
  call.require(number >= 1 && number <= longestTransform, "its length is {}, not from 1 to {}", number,
               longestTransform);
  return length;
}

/// An attribute before opset 20, and an input from then on. Absent if it is not known yet.
std::optional<int> transformAxis(const Call& call) {
  const auto listed = call.has(2) ? scalarSize(call, 2).number() : call.integer("axis", call.opset() < 20 ? 1 : -2);
  if (!listed) return std::nullopt;
  const int axis = call.axis(*listed, call.rank(0));
  call.require(axis != call.rank(0) - 1, "its last axis holds the parts of complex numbers");
  return axis;
}

/// Whether it turns the first half of a spectrum back into a real signal.
bool restoresReals(const Call& call) { return call.flag("inverse") && call.flag("onesided"); }

Dim transformLength(const Call& call, int axis) {
  const Dim& given = call.shape(0)[axis];
  if (call.has(1)) return checkedLength(call, scalarSize(call, 1));
  return checkedLength(call, restoresReals(call) ? (given - 1) * 2 : given);
}

void inferDft(Inference& call) {
  Shape shape = call.shape(0);
  call.require(shape.size() >= 2, "its input has only {} axes", shape.size());
  requireSamples(call, shape.back());
  if (const auto axis = transformAxis(call)) {
    const Dim length = transformLength(call, *axis);
    shape[*axis] = call.flag("onesided") && !call.flag("inverse") ? (length / 2) + 1 : length;
  } else {
    shape = Shape(shape.size());
  }
  shape.back() = restoresReals(call) ? 1 : 2;
  call.setShape(std::move(shape));
}

std::vector<Tensor> computeDft(const Computation& call) {
  const int axis = *transformAxis(call);
  const std::int64_t length = *transformLength(call, axis).number();
  const Extents extents = call.resultExtents();
  const auto lines = [&](const Extents& all) { return AroundAxis(Extents(all.begin(), all.end() - 1), axis); };
  const AroundAxis from = lines(call.extents(0));
  const AroundAxis to = lines(extents);
  const bool inverse = call.flag("inverse");
  const std::int64_t given = restoresReals(call) ? (length / 2) + 1 : length;

  const Samples input{call.tensor(0).toDoubles(), call.extents(0).back() == 2};
  Samples output{std::vector<double>(elementCount(extents)), extents.back() == 2};
  const FourierTransform transform(length);
  std::vector<Sample> signal(length);
  std::vector<Sample> spectrum(length);
  for (std::int64_t line = 0; line < from.outer * from.inner; ++line) {
    const std::int64_t before = line / from.inner;
    const std::int64_t after = line % from.inner;
    for (std::int64_t i = 0; i < std::min(given, from.length); ++i) signal[i] = input[from.offset(before, i, after)];
    for (std::int64_t i = given; i < length; ++i) signal[i] = std::conj(signal[length - i]);
    transform(signal, spectrum);
    // The inverse is the same transform, read backwards and scaled.
    for (std::int64_t k = 0; k < to.length; ++k) {
      output.set(to.offset(before, k, after),
                 inverse ? spectrum[(length - k) % length] / static_cast<double>(length) : spectrum[k]);
    }
  }
  return {tensorOfReals(call.element(0), extents, output.numbers)};
}

Dim frameLength(const Call& call) {
  Dim length = call.has(2) ? call.shape(2, 1)[0] : call.shape(0)[1];
  if (call.has(3))
    length =
        call.unified(scalarSize(call, 3), call.has(2) ? length : Dim(), "the lengths of a frame and of the window");
  return checkedLength(call, length);
}

/// PyTorch leaves out the last axis of a real signal.
void inferStft(Inference& call) {
  const Shape& signal = call.rank(0) == 2 ? call.shape(0) : call.shape(0, 3);
  requireSamples(call, signal.size() == 3 ? signal[2] : Dim(1));
  const Dim length = frameLength(call);
  const Dim step = scalarSize(call, 1);
  call.require(step.number().value_or(1) > 0, "its step is not positive");
  call.require((signal[1] - length).number().value_or(0) >= 0, "a frame is longer than its signal");
  call.setShape(
      {signal[0], ((signal[1] - length) / step) + 1, call.flag("onesided", true) ? (length / 2) + 1 : length, 2});
}

std::vector<Tensor> computeStft(const Computation& call) {
  const Extents extents = call.resultExtents();
  const std::int64_t length = *frameLength(call).number();
  const std::int64_t step = *scalarSize(call, 1).number();
  const std::vector<double> window = call.has(2) ? call.tensor(2).toDoubles() : std::vector<double>(length, 1);

  const Samples input{call.tensor(0).toDoubles(), call.rank(0) == 3 && call.extents(0)[2] == 2};
  Samples output{std::vector<double>(elementCount(extents)), true};
  const FourierTransform transform(length);
  std::vector<Sample> signal(length);
  std::vector<Sample> spectrum(length);
  for (std::int64_t frame = 0; frame < extents[0] * extents[1]; ++frame) {
    const std::int64_t start = (frame / extents[1] * call.extents(0)[1]) + (frame % extents[1] * step);
    for (std::int64_t i = 0; i < length; ++i) signal[i] = input[start + i] * window[i];
    transform(signal, spectrum);
    for (std::int64_t k = 0; k < extents[2]; ++k) output.set((frame * extents[2]) + k, spectrum[k]);
  }
  return {tensorOfReals(call.element(0), extents, output.numbers)};
}

void inferMelWeights(Inference& call) {
  call.setShape({(checkedLength(call, scalarSize(call, 1)) / 2) + 1, scalarSize(call, 0)});
}

/// Each band is a triangle over the frequency bins, from the peak of the band before it to that of the one after.
std::vector<Tensor> computeMelWeights(const Computation& call) {
  const Extents extents = call.resultExtents();
  const std::int64_t bands = extents[1];
  const double rate = call.scalar(2);
  for (const std::size_t slot : {3, 4})
    call.require(rate > 0 && call.scalar(slot) >= 0 && call.scalar(slot) <= rate, "its frequencies are out of range");
  const auto melOf = [](double hertz) { return 2595 * std::log10(1 + (hertz / 700)); };
  const double lowest = melOf(call.scalar(3));
  const double spacing = (melOf(call.scalar(4)) - lowest) / static_cast<double>(bands + 2);
  const double length = call.scalar(1);
  const auto binOf = [&](std::int64_t edge) {
    const double hertz = 700 * (std::pow(10, (lowest + (spacing * static_cast<double>(edge))) / 2595) - 1);
    return std::max<std::int64_t>(truncated(std::floor((length + 1) * hertz / rate)), 0);
  };
  const ElementType type = call.resultType().element;
  return {Tensor::filled(type, extents, [&](std::span<std::byte> weights) {
    for (std::int64_t band = 0; band < bands; ++band) {
      const std::int64_t peak = binOf(band + 1);
      const std::int64_t first = binOf(band);
      const std::int64_t last = binOf(band + 2);
      for (std::int64_t bin = first; bin <= std::min(last, extents[0] - 1); ++bin) {
        const std::int64_t foot = bin < peak ? first : last;
        setReal(type, weights.data(), (bin * bands) + band,
                bin == peak ? 1 : static_cast<double>(bin - foot) / static_cast<double>(peak - foot));
      }
    }
  })};
}

ElementType melType(const Call& call) {
  const ElementType type = typeAttribute(call, "output_datatype", ElementType::Float32);
  call.require(isNumeric(type), "it cannot give {}", nameOf(type));
  return type;
}

}  // namespace

Operators signalOperators() {
  return {
      computedBy(computeDft, {.name = "DFT", .infer = inferDft}),
      computedBy(computeStft, {.name = "STFT", .infer = inferStft}),
      computedBy(computeMelWeights, {.name = "MelWeightMatrix", .infer = inferMelWeights, .element = melType}),
  };
}

}  // namespace fusescope::ops
