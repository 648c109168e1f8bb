#include "optimizer/memory/offsets.h"

#include <algorithm>
#include <bit>
#include <map>
#include <numeric>
#include <ranges>
#include <set>
#include <vector>

#include "optimizer/memory/flow.h"

namespace fusescope::memory {
namespace {

using Offsets = std::vector<std::int64_t>;
using Order = std::vector<int>;

/// Pairs of leases that are looked at, over all rounds.
constexpr std::int64_t mostMeetings = 3'000'000;
constexpr int mostRounds = 200;

int stepsOf(std::span<const Lease> leases) { return std::ranges::max(leases, {}, &Lease::last).last + 1; }

template <class Key>
Order orderBy(std::span<const Lease> leases, Key key) {
  Order order(leases.size());
  std::ranges::iota(order, 0);
  std::ranges::stable_sort(order, {}, [&](int id) { return key(leases[id]); });
  return order;
}

/// For each lease, those that are alive with it. Empty if there are too many.
std::vector<std::vector<int>> neighboursOf(std::span<const Lease> leases) {
  std::vector<std::vector<int>> neighbours(leases.size());
  std::vector<int> alive;
  std::int64_t meetings = 0;
  for (const int id : orderBy(leases, [](const Lease& lease) { return lease.first; })) {
    std::erase_if(alive, [&](int other) { return leases[other].last < leases[id].first; });
    meetings += std::ssize(alive);
    if (meetings > mostMeetings) return {};
    for (const int other : alive) neighbours[other].push_back(id);
    neighbours[id] = alive;
    alive.push_back(id);
  }
  return neighbours;
}

/// Each into the tightest gap among those before it, or into the lowest.
Offsets intoGaps(std::span<const Lease> leases, const Order& order, const std::vector<std::vector<int>>& neighbours,
                 bool takesLowest) {
  Offsets offsets(leases.size(), none);
  std::vector<std::pair<std::int64_t, std::int64_t>> taken;
  for (const int id : order) {
    taken.clear();
    for (const int other : neighbours[id]) {
      if (offsets[other] != none) taken.emplace_back(offsets[other], offsets[other] + leases[other].bytes);
    }
    std::ranges::sort(taken);
    std::int64_t top = 0;
    std::int64_t tightest = INT64_MAX;
    for (const auto [begin, end] : taken) {
      if (const std::int64_t gap = begin - top; gap >= leases[id].bytes && gap < tightest) {
        offsets[id] = top;
        tightest = takesLowest ? 0 : gap;
      }
      top = std::max(top, end);
    }
    if (offsets[id] == none) offsets[id] = top;
  }
  return offsets;
}

/// The highest that is taken in any stretch of steps: a segment tree.
class Skyline {
 public:
  explicit Skyline(int steps) : m_leaves(std::bit_ceil<std::size_t>(steps)), m_nodes(2 * m_leaves) {}

  /// Puts the lease on top of all that it meets, and returns where.
  std::int64_t stack(const Lease& lease) {
    std::int64_t floor = 0;
    forEachPart(
        lease, [&](Node& node) { floor = std::max(floor, node.highest); },
        [&](Node& node) { floor = std::max(floor, node.whole); });
    const std::int64_t top = floor + lease.bytes;
    forEachPart(
        lease, [&](Node& node) { node = {top, top}; }, [&](Node& node) { node.highest = std::max(node.highest, top); });
    return floor;
  }

 private:
  struct Node {
    std::int64_t whole = 0;  ///< of the leases that cover all its steps
    std::int64_t highest = 0;
  };

  /// The nodes that make up its steps, and those above them.
  void forEachPart(const Lease& lease, auto onPart, auto onAncestor) {
    for (std::size_t low = lease.first + m_leaves, high = lease.last + m_leaves + 1; low < high; low /= 2, high /= 2) {
      if (low % 2 == 1) onPart(m_nodes[low++]);
      if (high % 2 == 1) onPart(m_nodes[--high]);
    }
    for (const int end : {lease.first, lease.last}) {
      for (std::size_t node = (end + m_leaves) / 2; node > 0; node /= 2) onAncestor(m_nodes[node]);
    }
  }

  std::size_t m_leaves;
  std::vector<Node> m_nodes;
};

Offsets stacked(std::span<const Lease> leases, const Order& order) {
  Offsets offsets(leases.size());
  Skyline skyline(stepsOf(leases));
  for (const int id : order) offsets[id] = skyline.stack(leases[id]);
  return offsets;
}

/// As a heap would, which gives the tightest free stretch.
class FreeList {
 public:
  std::int64_t take(std::int64_t bytes) {
    const auto found = m_bySize.lower_bound({bytes, 0});
    if (found == m_bySize.end()) return std::exchange(m_top, m_top + bytes);
    const auto [size, offset] = *found;
    forget(offset);
    if (size > bytes) note(offset + bytes, size - bytes);
    return offset;
  }

  void give(std::int64_t offset, std::int64_t bytes) {
    if (m_byOffset.contains(offset + bytes)) bytes += forget(offset + bytes);
    if (const auto next = m_byOffset.lower_bound(offset); next != m_byOffset.begin()) {
      if (const auto [start, size] = *std::prev(next); start + size == offset) {
        bytes += forget(start);
        offset = start;
      }
    }
    if (offset + bytes == m_top) {
      m_top = offset;
    } else {
      note(offset, bytes);
    }
  }

 private:
  void note(std::int64_t offset, std::int64_t bytes) {
    m_byOffset[offset] = bytes;
    m_bySize.emplace(bytes, offset);
  }
  std::int64_t forget(std::int64_t offset) {
    const std::int64_t bytes = m_byOffset.extract(offset).mapped();
    m_bySize.erase({bytes, offset});
    return bytes;
  }

  std::map<std::int64_t, std::int64_t> m_byOffset;
  std::set<std::pair<std::int64_t, std::int64_t>> m_bySize;
  std::int64_t m_top = 0;
};

Offsets inTime(std::span<const Lease> leases) {
  Offsets offsets(leases.size());
  const Order endings = orderBy(leases, [](const Lease& lease) { return lease.last; });
  auto ended = endings.begin();
  FreeList heap;
  for (const int id : orderBy(leases, [](const Lease& lease) { return std::pair(lease.first, -lease.last); })) {
    for (; leases[*ended].last < leases[id].first; ++ended) {
      if (leases[*ended].bytes > 0) heap.give(offsets[*ended], leases[*ended].bytes);
    }
    if (leases[id].bytes > 0) offsets[id] = heap.take(leases[id].bytes);
  }
  return offsets;
}

/// Keeps the best offsets that it is shown in the leases.
class Contest {
 public:
  explicit Contest(std::span<Lease> leases) : m_leases(leases), m_bound(lowerBoundOf(leases)) {}

  void enter(const Offsets& offsets) {
    std::int64_t size = 0;
    for (const auto& [lease, offset] : std::views::zip(m_leases, offsets)) size = std::max(size, offset + lease.bytes);
    if (size >= m_size) return;
    m_size = size;
    for (auto&& [lease, offset] : std::views::zip(m_leases, offsets)) lease.offset = offset;
  }

  /// What sticks out goes further ahead the longer it does, so that no order comes round again.
  void improve(const std::vector<std::vector<int>>& neighbours) {
    std::int64_t work = std::ssize(m_leases);
    for (const std::vector<int>& list : neighbours) work += std::ssize(list);
    Order order = orderBy(m_leases, [](const Lease& lease) { return -lease.bytes; });
    const std::int64_t rounds = std::clamp<std::int64_t>(mostMeetings / work, 1, mostRounds);
    for (int round = 0; round < rounds && !isWon(); ++round) {
      const Offsets offsets = intoGaps(m_leases, order, neighbours, round % 3 == 2);
      enter(offsets);
      std::vector<std::int64_t> ranks(order.size());
      for (const auto& [place, id] : std::views::enumerate(order))
        ranks[id] = offsets[id] + m_leases[id].bytes > m_bound ? (place * (round % 4) / 4) - 1 : place;
      std::ranges::stable_sort(order, {}, [&](int id) { return ranks[id]; });
    }
  }

  /// Within a five-hundredth of the bound, nothing is worth more time.
  [[nodiscard]] bool isWon() const { return m_size <= m_bound + (m_bound / 500); }
  [[nodiscard]] std::int64_t size() const { return m_size; }

 private:
  std::span<Lease> m_leases;
  std::int64_t m_bound;
  std::int64_t m_size = INT64_MAX;
};

}  // namespace

std::int64_t placeLeases(std::span<Lease> leases) {
  if (leases.empty()) return 0;
  Contest contest(leases);
  if (const auto neighbours = neighboursOf(leases); !neighbours.empty()) contest.improve(neighbours);
  if (contest.isWon()) return contest.size();
  contest.enter(stacked(leases, orderBy(leases, [](const Lease& lease) { return lease.first - lease.last; })));
  contest.enter(inTime(leases));
  return contest.size();
}

std::int64_t lowerBoundOf(std::span<const Lease> leases) {
  if (leases.empty()) return 0;
  StepSums live(stepsOf(leases));
  for (const Lease& lease : leases) live.add(lease.first, lease.last, lease.bytes);
  return std::ranges::max(live.sums());
}

}  // namespace fusescope::memory
