#include "optimizer/precision/channel_means.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "model/error.h"

namespace fusescope {
namespace {

constexpr std::string_view meanLetters = "zyxwvutsrqponmlkjihgfedcba0ABCDEFGHIJKLMNOPQRSTUVWXYZ";
constexpr int meanSteps = 26;

}  // namespace

void ChannelMeans::add(std::span<const float> values, const Extents& extents, int axis) {
  const std::int64_t place = axis < 0 ? axis + std::ssize(extents) : axis;
  if (values.empty() || place < 0 || place >= std::ssize(extents)) return;
  if (m_sums.empty()) m_sums.resize(extents[place]);
  if (std::ssize(m_sums) != extents[place]) return;
  const std::size_t inner = elementCount({extents.begin() + place + 1, extents.end()});
  for (std::size_t start = 0, channel = 0; start < values.size(); start += inner) {
    const std::span run = values.subspan(start, inner);
    m_sums[channel] += std::reduce(run.begin(), run.end(), 0.0);
    if (++channel == m_sums.size()) channel = 0;
  }
}

std::string ChannelMeans::letters() const {
  double largest = 0;
  for (const double sum : m_sums) largest = std::isfinite(sum) ? std::max(largest, std::abs(sum)) : INFINITY;
  if (!std::isnormal(largest)) return {};
  std::string letters;
  for (const double sum : m_sums) letters += meanLetters[meanSteps + std::lround(meanSteps * sum / largest)];
  return letters;
}

std::vector<float> meansFromLetters(std::string_view letters) {
  std::vector<float> means;
  for (const char letter : letters) {
    const std::size_t place = meanLetters.find(letter);
    if (place == std::string_view::npos) throw badInput("the means of channels are letters and zeros");
    means.push_back(static_cast<float>(place) - meanSteps);
  }
  return means;
}

}  // namespace fusescope
