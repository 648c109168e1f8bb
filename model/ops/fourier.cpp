// Cooley and Tukey's method over the length's prime factors. Where one is large, Bluestein's makes the transform a
// convolution with a chirp, which is done at a power of two.

#include "model/ops/fourier.h"

#include <algorithm>
#include <array>
#include <bit>
#include <numbers>

namespace fusescope::ops {
namespace {

using Complex = FourierTransform::Complex;

constexpr std::int64_t largestRadix = 31;

/// exp(-2 pi i step / steps), exact at the quarter turns so that what should be real is.
Complex rootOfUnity(std::int64_t step, std::int64_t steps) {
  static constexpr std::array<Complex, 4> quarters{Complex(1, 0), Complex(0, -1), Complex(-1, 0), Complex(0, 1)};
  if (4 * step % steps == 0) return quarters[4 * step / steps];
  return std::polar(1.0, -2 * std::numbers::pi * static_cast<double>(step) / static_cast<double>(steps));
}

}  // namespace

FourierTransform::FourierTransform(std::int64_t length) : m_length(length) {
  std::int64_t rest = length;
  for (std::int64_t factor = 2; factor <= largestRadix; ++factor) {
    for (; rest % factor == 0; rest /= factor) m_factors.push_back(factor);
  }
  if (rest > 1) {
    prepareConvolution();
    return;
  }
  for (std::int64_t step = 0; step < length; ++step) m_turns.push_back(rootOfUnity(step, length));
}

void FourierTransform::operator()(std::span<const Complex> signal, std::span<Complex> spectrum) const {
  if (m_padded) {
    convolve(signal, spectrum);
  } else if (m_length == 1) {
    spectrum[0] = signal[0];
  } else {
    split(signal.data(), 1, m_factors, spectrum);
  }
}

void FourierTransform::split(const Complex* signal, std::int64_t stride, std::span<const std::int64_t> factors,
                             std::span<Complex> spectrum) const {
  const std::int64_t radix = factors[0];
  const std::int64_t part = std::ssize(spectrum) / radix;
  for (std::int64_t q = 0; q < radix; ++q) {
    if (part == 1) {
      spectrum[q] = signal[q * stride];
    } else {
      split(signal + (q * stride), stride * radix, factors.subspan(1), spectrum.subspan(q * part, part));
    }
  }
  if (radix == 2) {
    for (std::int64_t k = 0; k < part; ++k) {
      const Complex odd = spectrum[part + k] * m_turns[k * stride];
      spectrum[part + k] = spectrum[k] - odd;
      spectrum[k] += odd;
    }
    return;
  }
  std::array<Complex, largestRadix> terms;
  for (std::int64_t k = 0; k < part; ++k) {
    for (std::int64_t q = 0; q < radix; ++q) terms[q] = spectrum[(q * part) + k] * m_turns[q * k * stride];
    for (std::int64_t r = 0; r < radix; ++r) {
      Complex sum = terms[0];
      for (std::int64_t q = 1, turn = r; q < radix; ++q, turn += turn + r < radix ? r : r - radix)
        sum += terms[q] * m_turns[turn * part * stride];
      spectrum[(r * part) + k] = sum;
    }
  }
}

void FourierTransform::prepareConvolution() {
  const auto padded = static_cast<std::int64_t>(std::bit_ceil<std::uint64_t>(2 * m_length));
  m_padded = std::make_unique<FourierTransform>(padded);
  std::vector<Complex> filter(padded);
  for (std::int64_t k = 0; k < m_length; ++k) {
    m_turns.push_back(rootOfUnity(k * k % (2 * m_length), 2 * m_length));
    filter[k] = filter[(padded - k) % padded] = std::conj(m_turns[k]) / static_cast<double>(padded);
  }
  m_chirpSpectrum.resize(padded);
  (*m_padded)(filter, m_chirpSpectrum);
}

void FourierTransform::convolve(std::span<const Complex> signal, std::span<Complex> spectrum) const {
  std::vector<Complex> inTime(m_chirpSpectrum.size());
  std::vector<Complex> inFrequency(inTime.size());
  std::ranges::transform(signal, m_turns, inTime.begin(), std::multiplies());
  (*m_padded)(inTime, inFrequency);
  // The inverse transform is the forward one between two conjugations.
  for (std::size_t k = 0; k < inTime.size(); ++k) inFrequency[k] = std::conj(inFrequency[k] * m_chirpSpectrum[k]);
  (*m_padded)(inFrequency, inTime);
  for (std::int64_t k = 0; k < m_length; ++k) spectrum[k] = std::conj(inTime[k]) * m_turns[k];
}

}  // namespace fusescope::ops
