#pragma once

#include <cstdint>

#include "profiler/accuracy/difference.h"
#include "profiler/accuracy/histogram.h"
#include "profiler/accuracy/reals.h"

// Figures of a tested tensor against its reference, which take in one sample at a time and keep no element.

namespace fusescope {

/// How many of each row's `count` largest elements are among the reference's. One that ties with those counts too.
/// Integers are taken for labels that have been chosen already, and have to be equal.
class TopTally {
 public:
  explicit TopTally(int count) : m_count(count) {}

  void add(const Reals& tested, const Reals& reference);
  [[nodiscard]] double agreement() const { return m_top.share(); }
  /// As with a `count` of 1.
  [[nodiscard]] double agreementOfFirst() const { return m_first.share(); }

 private:
  struct Score {
    std::int64_t agreeing = 0;
    std::int64_t all = 0;

    void add(std::int64_t more, std::int64_t of);
    [[nodiscard]] double share() const;
  };

  std::size_t m_count;
  Score m_top;
  Score m_first;
};

class DifferenceTally {
 public:
  /// An element that is the same NaN or infinity in both is left out.
  void add(const Reals& tested, const Reals& reference);
  [[nodiscard]] Difference result() const;

 private:
  Difference m_worst;
  bool m_isUnbounded = false;
  std::int64_t m_count = 0;
  double m_absoluteSum = 0;
  double m_noise = 0;  ///< this and the next two are sums of squares
  double m_signal = 0;
  double m_tested = 0;
  double m_product = 0;
  TopTally m_top5{5};
};

class HistogramsTally {
 public:
  void add(const Reals& tested, const Reals& reference);
  [[nodiscard]] Histograms result() const;
  /// The largest finite magnitude in either.
  [[nodiscard]] double largest() const;

 private:
  static constexpr std::size_t mostBins = 96;

  Histogram m_tested{mostBins};
  Histogram m_reference{mostBins};
};

/// `part` over `whole`, where nothing of nothing is 0 and anything else of nothing is infinite.
double shareOf(double part, double whole);

}  // namespace fusescope
