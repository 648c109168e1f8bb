#include "profiler/accuracy/channels.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <ranges>

#include "profiler/accuracy/tallies.h"

namespace fusescope {
namespace {

constexpr std::int64_t mostChannels = 4096;
constexpr std::int64_t leastValuesInChannel = 4;  // fewer may all be small by chance
constexpr std::size_t mostGroups = 8;
constexpr double wideGap = 10;     // between one range and the next smaller one
constexpr double wideSpread = 30;  // between the largest range and the smallest

/// Joins the neighbours whose ranges lie between the same two borders.
std::vector<ChannelGroup> groupedBy(std::span<const ChannelGroup> channels, std::span<const double> borders) {
  std::vector<ChannelGroup> groups;
  std::ptrdiff_t lastTier = -1;
  for (const ChannelGroup& channel : channels) {
    const auto tier = std::ranges::count_if(borders, [&](double border) { return channel.largest < border; });
    if (std::exchange(lastTier, tier) != tier) groups.push_back({.first = channel.first});
    ChannelGroup& group = groups.back();
    ++group.count;
    group.largest = std::max(group.largest, channel.largest);
    group.absolute = std::max(group.absolute, channel.absolute);
    group.relative = shareOf(group.absolute, group.largest);
  }
  std::erase_if(groups, [](const ChannelGroup& group) { return group.largest == 0; });  // it has no range to go by
  return groups;
}

/// The first wide gap below the largest range parts the channels. A later one does so only if every tier is then in
/// one piece: the scores of classes that do not occur are tiny, and still belong with the other scores.
std::vector<ChannelGroup> groupsOfChannels(std::span<const ChannelGroup> channels) {
  std::vector<double> ranges;
  for (const ChannelGroup& channel : channels) {
    if (channel.largest > 0) ranges.push_back(channel.largest);
  }
  std::ranges::sort(ranges, std::greater());
  std::vector<double> borders;
  for (std::size_t rank = 1; rank < ranges.size(); ++rank) {
    if (ranges[rank - 1] < wideGap * ranges[rank]) continue;
    borders.push_back(ranges[rank - 1]);
    if (groupedBy(channels, borders).size() <= (borders.size() == 1 ? mostGroups : borders.size() + 1)) continue;
    borders.pop_back();
    break;
  }
  if (!borders.empty()) return groupedBy(channels, borders);
  const bool slopes = channels.size() <= mostGroups && !ranges.empty() && ranges[0] >= wideSpread * ranges.back();
  return slopes ? groupedBy(channels, ranges) : std::vector<ChannelGroup>();
}

void widenChannels(std::vector<ChannelGroup>& channels, std::int64_t stride, const Reals& tested,
                   const Reals& reference) {
  for (std::size_t i = 0; i < reference.values.size();) {
    for (ChannelGroup& channel : channels) {
      for (const std::size_t end = i + stride; i < end; ++i) {
        const double b = reference.values[i];
        if (!std::isfinite(b)) continue;
        const double difference = std::abs(tested.values[i] - b);
        channel.largest = std::max(channel.largest, std::abs(b));
        channel.absolute =
            std::isnan(difference) ? std::numeric_limits<double>::infinity() : std::max(channel.absolute, difference);
      }
    }
  }
}

}  // namespace

void ChannelTally::add(const Reals& tested, const Reals& reference) {
  if (!tested.isLike(reference) || !reference.areFloats || reference.values.empty()) return;
  const Extents& extents = reference.extents;
  const Extents strides = rowMajorStrides(extents);
  const bool isFirst = m_elements == 0;
  m_elements += std::ssize(reference.values);
  if (isFirst) m_axes.resize(extents.size());
  if (m_axes.size() != extents.size()) m_axes.clear();

  for (std::size_t axis = 0; axis < m_axes.size(); ++axis) {
    std::vector<ChannelGroup>& channels = m_axes[axis];
    if (isFirst && extents[axis] > 1 && extents[axis] <= mostChannels) {
      for (std::int64_t first = 0; first < extents[axis]; ++first) channels.push_back({first, 1});
    }
    if (std::ssize(channels) != extents[axis]) channels.clear();
    if (!channels.empty()) widenChannels(channels, strides[axis], tested, reference);
  }
}

ChannelTally::Grouping ChannelTally::result() const {
  Grouping found;
  // Where several axes qualify, the short one holds the kinds and the long one the items.
  std::size_t fewest = SIZE_MAX;
  for (const auto& [axis, channels] : std::views::enumerate(m_axes)) {
    if (channels.size() >= fewest || m_elements < leastValuesInChannel * std::ssize(channels)) continue;
    std::vector<ChannelGroup> groups = groupsOfChannels(channels);
    if (groups.size() < 2) continue;
    found = {static_cast<int>(axis), std::move(groups)};
    fewest = channels.size();
  }
  return found;
}

}  // namespace fusescope
