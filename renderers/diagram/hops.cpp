#include "renderers/diagram/hops.h"

#include <algorithm>
#include <ranges>

namespace fusescope {
namespace {

constexpr int mostInRow = 16;
constexpr int mostPins = 12;       ///< lines into or out of one item
constexpr int mostLanes = 6;       ///< lines that pass one row
constexpr int mostConsumers = 32;  ///< of a value whose links can be lines
constexpr int mostFarTargets = 2;  ///< in one block

/// As high as its producers allow. Work that does not follow from the block's main inputs then sinks to where it is
/// needed.
void chooseRows(Diagram& diagram, ItemId block, std::span<const Hop> hops) {
  const std::vector<ItemId>& children = diagram.items[block].children;
  const auto placeOf = [&](ItemId child) { return std::ranges::lower_bound(children, child) - children.begin(); };
  const auto rowOf = [&](ItemId child) -> int& { return diagram.items[child].row; };
  std::vector<int> crowd(children.size() + 1);
  std::vector<bool> isAnchored(children.size());
  isAnchored.front() = block == Diagram::root;

  auto entering = hops | std::views::filter([](const Hop& hop) { return hop.to != none; });
  auto hop = entering.begin();
  for (std::size_t place = 0; place < children.size(); ++place) {
    int& row = rowOf(children[place]);
    for (; hop != entering.end() && hop->to == children[place]; ++hop) {
      if (hop->from != none) row = std::max(row, rowOf(hop->from) + 1);
      if (hop->from == none || isAnchored[placeOf(hop->from)]) isAnchored[place] = true;
    }
    while (crowd[row] == mostInRow) ++row;
    ++crowd[row];
  }

  constexpr int unneeded = std::numeric_limits<int>::max();
  std::vector<int> neededAt(children.size(), unneeded);
  auto backwards = entering | std::views::reverse;
  auto back = backwards.begin();
  for (std::size_t place = children.size(); place-- > 0;) {
    int& row = rowOf(children[place]);
    if (!isAnchored[place] && neededAt[place] != unneeded) {
      --crowd[row];
      for (row = neededAt[place] - 1; crowd[row] == mostInRow;) --row;
      ++crowd[row];
    }
    for (; back != backwards.end() && back->to == children[place]; ++back) {
      if (back->from != none) neededAt[placeOf(back->from)] = std::min(neededAt[placeOf(back->from)], row);
    }
  }
}

/// Decides which hops of one block are too many.
class Thinner {
 public:
  Thinner(Diagram& diagram, ItemId block, std::vector<Hop> hops) : m_diagram(diagram), m_hops(std::move(hops)) {
    for (const ItemId child : diagram.items[block].children) m_rows = std::max(m_rows, diagram.items[child].row + 1);
  }

  void thin() && {
    stubFarFanOut();
    limitPins(&Hop::to);
    limitPins(&Hop::from);
    limitLanes();
  }

 private:
  using Hops = std::span<const Hop>;

  [[nodiscard]] int startRow(const Hop& hop) const { return hop.from == none ? -1 : m_diagram.items[hop.from].row; }
  [[nodiscard]] int endRow(const Hop& hop) const { return hop.to == none ? m_rows : m_diagram.items[hop.to].row; }
  [[nodiscard]] int length(const Hop& hop) const { return endRow(hop) - startRow(hop); }

  /// The hops that are still lines, sorted by `key`, in runs of equal `runKey`.
  template <class Key, class RunKey>
  std::vector<Hops> runsBy(Key key, RunKey runKey) {
    std::erase_if(m_hops, [&](const Hop& hop) { return m_diagram.links[hop.link].isStub; });
    std::ranges::sort(m_hops, {}, key);
    std::vector<Hops> runs;
    for (const auto run :
         m_hops | std::views::chunk_by([&](const Hop& a, const Hop& b) { return a.*runKey == b.*runKey; })) {
      runs.emplace_back(run);
    }
    return runs;
  }
  std::vector<Hops> runsBySignal() {
    return runsBy([](const Hop& hop) { return std::pair(hop.signal, hop.to); }, &Hop::signal);
  }

  void stubLongHops(Hops hops) {
    for (const Hop& hop : hops) {
      if (length(hop) > 1) m_diagram.links[hop.link].isStub = true;
    }
  }

  /// An attention mask, or a layer of a DenseNet.
  void stubFarFanOut() {
    for (const Hops hops : runsBySignal()) {
      int farBlocks = 0;
      for (std::size_t i = 0; i < hops.size(); ++i) {
        const bool isNewTarget = i == 0 || hops[i].to != hops[i - 1].to;
        if (isNewTarget && hops[i].to != none && length(hops[i]) > 1) ++farBlocks;
      }
      if (farBlocks > mostFarTargets) stubLongHops(hops);
    }
  }

  /// Keeps the latest values at one end of each child. (The block's own edge is a child's end in the block above.)
  void limitPins(ItemId Hop::* end) {
    for (const Hops hops : runsBy([&](const Hop& hop) { return std::pair(hop.*end, -hop.signal); }, end)) {
      int pins = 0;
      for (std::size_t i = 0; i < hops.size(); ++i) {
        if (i == 0 || hops[i].signal != hops[i - 1].signal) ++pins;
        if (pins > mostPins) m_diagram.links[hops[i].link].isStub = true;
      }
    }
  }

  /// Gives a lane to the shortest values first.
  void limitLanes() {
    std::vector<std::pair<int, Hops>> byLength;
    for (const Hops hops : runsBySignal()) {
      const int longest = length(std::ranges::max(hops, {}, [&](const Hop& hop) { return length(hop); }));
      if (longest > 1) byLength.emplace_back(longest, hops);
    }
    std::ranges::stable_sort(byLength, {}, &std::pair<int, Hops>::first);
    std::vector<int> lanes(m_rows);
    for (const auto& [longest, hops] : byLength) {
      const auto passed = std::span(lanes).subspan(startRow(hops.front()) + 1, longest - 1);
      if (std::ranges::max(passed) == mostLanes) {
        stubLongHops(hops);
      } else {
        for (int& count : passed) ++count;
      }
    }
  }

  Diagram& m_diagram;
  std::vector<Hop> m_hops;
  int m_rows = 0;
};

}  // namespace

std::vector<std::vector<Hop>> hopsOf(const Diagram& diagram) {
  std::vector<std::vector<Hop>> hops(diagram.items.size());
  const auto parentOf = [&](ItemId item) { return diagram.items[item].parent; };
  for (int index = 0; index < std::ssize(diagram.links); ++index) {
    const Diagram::Link& link = diagram.links[index];
    if (link.isStub) continue;
    ItemId from = diagram.tensors[link.signal].producer;
    ItemId to = link.consumer;
    for (; !diagram.contains(parentOf(from), to); from = parentOf(from)) {
      hops[parentOf(from)].push_back({index, link.signal, from, none});
    }
    for (; parentOf(to) != parentOf(from); to = parentOf(to))
      hops[parentOf(to)].push_back({index, link.signal, none, to});
    hops[parentOf(to)].push_back({index, link.signal, from, to});
  }
  return hops;
}

void chooseRowsAndStubs(Diagram& diagram) {
  std::vector<std::vector<Hop>> hops = hopsOf(diagram);

  // Of a value that very many read, only the first reader gets a line.
  std::vector<int> readers(diagram.tensors.size());
  for (const Diagram::Link& link : diagram.links) ++readers[link.signal];
  std::vector<bool> isRead(diagram.tensors.size());
  for (Diagram::Link& link : diagram.links) {
    if (isRead[link.signal] && readers[link.signal] > mostConsumers) link.isStub = true;
    isRead[link.signal] = true;
  }

  for (ItemId block = 0; block < std::ssize(diagram.items); ++block) {
    if (!diagram.items[block].isFoldable()) continue;
    chooseRows(diagram, block, hops[block]);
    Thinner(diagram, block, std::move(hops[block])).thin();
  }
}

}  // namespace fusescope
