#include "profiler/accuracy/tallies.h"

#include <algorithm>
#include <cmath>
#include <limits>

namespace fusescope {
namespace {

/// Fills `places` with those of the row's largest, the largest first. Of equal ones the earlier wins; a NaN never does.
void findLargest(std::span<const double> row, std::size_t count, std::vector<std::size_t>& places) {
  places.clear();
  for (std::size_t place = 0; place < row.size(); ++place) {
    const double value = row[place];
    if (std::isnan(value) || (places.size() == count && value <= row[places.back()])) continue;
    if (places.size() < count) places.push_back(place);
    std::size_t rank = places.size() - 1;
    for (; rank > 0 && row[places[rank - 1]] < value; --rank) places[rank] = places[rank - 1];
    places[rank] = place;
  }
}

}  // namespace

double shareOf(double part, double whole) { return part == 0 ? 0 : part / whole; }

double Difference::sqnr() const { return -20 * std::log10(noise); }

void TopTally::Score::add(std::int64_t more, std::int64_t of) {
  agreeing += more;
  all += of;
}

double TopTally::Score::share() const {
  return all == 0 ? 1 : static_cast<double>(agreeing) / static_cast<double>(all);
}

void TopTally::add(const Reals& tested, const Reals& reference) {
  const std::int64_t size = std::ssize(reference.values);
  const bool isLike = tested.isLike(reference);
  if (!isLike || !reference.areFloats) {
    std::int64_t equal = 0;
    for (std::int64_t i = 0; isLike && i < size; ++i) equal += tested.values[i] == reference.values[i] ? 1 : 0;
    for (Score* score : {&m_top, &m_first}) score->add(equal, isLike ? size : std::max<std::int64_t>(size, 1));
    return;
  }
  const std::int64_t length = reference.rowLength();
  std::vector<std::size_t> wanted;
  std::vector<std::size_t> found;
  for (std::int64_t start = 0; start < size; start += length) {
    const std::span row = std::span(reference.values).subspan(start, length);
    findLargest(row, m_count, wanted);
    if (wanted.empty()) continue;
    findLargest(std::span(tested.values).subspan(start, length), wanted.size(), found);
    m_top.add(std::ranges::count_if(found, [&](std::size_t place) { return row[place] >= row[wanted.back()]; }),
              std::ssize(wanted));
    m_first.add(!found.empty() && row[found[0]] == row[wanted[0]] ? 1 : 0, 1);
  }
}

void DifferenceTally::add(const Reals& tested, const Reals& reference) {
  m_top5.add(tested, reference);
  if (!tested.isLike(reference)) {
    m_worst.shapesDiffer = m_isUnbounded = true;
    return;
  }
  double worst = 0;
  double largest = 0;
  for (std::size_t i = 0; i < reference.values.size(); ++i) {
    const double a = tested.values[i];
    const double b = reference.values[i];
    const double difference = std::abs(a - b);
    if (std::isfinite(difference)) {
      worst = std::max(worst, difference);
      largest = std::max(largest, std::abs(b));
      ++m_count;
      m_absoluteSum += difference;
      m_noise += difference * difference;
      m_signal += b * b;
      m_tested += a * a;
      m_product += a * b;
    } else if (a != b && !(std::isnan(a) && std::isnan(b))) {
      m_isUnbounded = true;
      m_worst.notFinite += std::isfinite(a) ? 0 : 1;
    }
  }
  m_worst.absolute = std::max(m_worst.absolute, worst);
  m_worst.relative = std::max(m_worst.relative, worst / std::max(largest, double{std::numeric_limits<float>::min()}));
}

Difference DifferenceTally::result() const {
  Difference all = m_worst;
  all.top1 = m_top5.agreementOfFirst();
  all.top5 = m_top5.agreement();
  if (m_isUnbounded) {
    all.absolute = all.meanAbsolute = all.relative = all.noise = std::numeric_limits<double>::infinity();
    all.cosine = -1;
  } else if (m_noise > 0) {
    all.meanAbsolute = m_absoluteSum / static_cast<double>(m_count);
    all.noise = std::sqrt(m_noise / m_signal);
    all.cosine = std::clamp(shareOf(m_product, std::sqrt(m_signal) * std::sqrt(m_tested)), -1.0, 1.0);
  }
  return all;
}

void HistogramsTally::add(const Reals& tested, const Reals& reference) {
  m_tested.add(tested.values);
  m_reference.add(reference.values);
  m_tested.cover(m_reference.least(), m_reference.most());
  m_reference.cover(m_tested.least(), m_tested.most());
}

Histograms HistogramsTally::result() const {
  return {m_reference.edge(0), m_reference.edge(m_reference.counts().size()), m_reference.counts(), m_tested.counts()};
}

double HistogramsTally::largest() const { return std::max({0.0, -m_reference.least(), m_reference.most()}); }

}  // namespace fusescope
