#pragma once

#include <complex>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

namespace fusescope::ops {

/// The fast Fourier transform for one length, which may be any from 1 up.
class FourierTransform {
 public:
  using Complex = std::complex<double>;

  explicit FourierTransform(std::int64_t length);

  /// Both have the transform's length, and do not overlap.
  void operator()(std::span<const Complex> signal, std::span<Complex> spectrum) const;

 private:
  void split(const Complex* signal, std::int64_t stride, std::span<const std::int64_t> factors,
             std::span<Complex> spectrum) const;
  void prepareConvolution();
  void convolve(std::span<const Complex> signal, std::span<Complex> spectrum) const;

  std::int64_t m_length;
  std::vector<std::int64_t> m_factors;  ///< primes, ascending
  std::vector<Complex> m_turns;         ///< the roots of unity, or else the chirp

  // For a length with a large prime factor.
  std::unique_ptr<FourierTransform> m_padded;
  std::vector<Complex> m_chirpSpectrum;
};

}  // namespace fusescope::ops
