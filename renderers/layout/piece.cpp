#include "renderers/layout/piece.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "renderers/layout/metrics.h"

namespace fusescope {
namespace {

using SlotKind = Piece::Slot::Kind;

class PieceBuilder {
 public:
  PieceBuilder(const Scene& scene, ItemId block) : m_scene(scene), m_diagram(*scene.diagram), m_block(block) {}

  Piece build(std::span<const Hop> hops, const Stubs& stubs, std::unordered_map<ItemId, Outline>& outlines) && {
    for (const ItemId child : m_diagram.items[m_block].children) addChild(child, outlines);
    m_piece.rows += 1;  // for what leaves; row 0 is for what enters

    // In a fixed order, so that like blocks make the same piece.
    std::vector<Hop> sorted(hops.begin(), hops.end());
    const auto ends = [](const Hop& hop) { return std::pair(static_cast<unsigned>(hop.to), hop.signal); };
    std::ranges::sort(sorted, {}, ends);
    sorted.erase(std::ranges::unique(sorted, {}, ends).begin(), sorted.end());
    for (const Hop& hop : sorted) route(hop);

    for (Piece::Slot& slot : m_piece.cells) {
      if (slot.kind != SlotKind::Card) continue;
      if (const auto stub = stubs.entering.find(slot.item); stub != stubs.entering.end()) slot.entering = &stub->second;
      if (const auto stub = stubs.leaving.find(slot.item); stub != stubs.leaving.end()) slot.leaving = &stub->second;
      makeRoomForLabels(slot);
    }
    return std::move(m_piece);
  }

 private:
  int add(Piece::Slot slot) {
    m_piece.cells.push_back(std::move(slot));
    return static_cast<int>(m_piece.cells.size()) - 1;
  }

  void addChild(ItemId child, std::unordered_map<ItemId, Outline>& outlines) {
    const Diagram::Item& item = m_diagram.items[child];
    if (item.kind == Diagram::Kind::Schedule) return;  // it stands beside the rows
    Piece::Slot slot{.kind = SlotKind::Card, .row = item.row + 1, .item = child};
    if (m_scene.folds.isOpen(child)) {
      slot.kind = SlotKind::OpenBlock;
      slot.outline = std::move(outlines.extract(child).mapped());
    } else {
      slot.size = cardSize(item);
    }
    m_piece.rows = std::max(m_piece.rows, slot.row + 1);
    m_slotOf[child] = add(std::move(slot));
  }

  void connect(int from, int to, int signal) {
    m_piece.edges.push_back({from, to, signal});
    std::vector<Pin>& outlets = m_piece.cells[from].outline.outlets;
    if (!std::ranges::contains(outlets, signal, &Pin::signal)) outlets.push_back({signal});
  }

  /// The hops of one signal share a trunk of lanes, one in each row that it passes.
  void route(const Hop& hop) {
    std::vector<int>& trunk = m_trunks[hop.signal];
    if (trunk.empty()) trunk.push_back(hop.from == none ? add({.kind = SlotKind::InPort}) : m_slotOf.at(hop.from));
    const int target = hop.to == none ? add({.kind = SlotKind::OutPort, .row = m_piece.rows - 1}) : m_slotOf.at(hop.to);
    const int start = m_piece.cells[trunk.front()].row;
    const int length = m_piece.cells[target].row - start;
    while (std::ssize(trunk) < length) {
      const int lane = add({.kind = SlotKind::Lane, .row = start + static_cast<int>(trunk.size())});
      connect(trunk.back(), lane, hop.signal);
      trunk.push_back(lane);
    }
    connect(trunk[length - 1], target, hop.signal);
  }

  void makeRoomForLabels(Piece::Slot& card) const {
    Outline& outline = card.outline;
    if (card.leaving && outline.outlets.empty()) outline.outlets.push_back({card.leaving->signal});  // for its shape
    double labels = 0;
    for (const Pin& pin : outline.outlets) labels += shapeLabelWidth(m_diagram.tensors[pin.signal]);
    outline.left = outline.right = std::ceil(std::max(card.size.width(), labels) / 16) * 8;
    const auto reach = [&](const Stub* stub) {
      return stub ? card.size.width() / 2 + metrics::stubGap + stubWidth(*stub) : 0;
    };
    outline.left = std::max(outline.left, reach(card.entering));
    outline.right = std::max(outline.right, reach(card.leaving));
    outline.height = card.size.height();
    const auto hasShape = [&](const Pin& pin) { return !m_diagram.tensors[pin.signal].shape.isEmpty(); };
    if (outline.outlets.size() > 1 || std::ranges::any_of(outline.outlets, hasShape)) {
      outline.height += stemLength(outline.outlets.size()) + metrics::tagHeight;
    }
  }

  const Scene& m_scene;
  const Diagram& m_diagram;
  ItemId m_block;
  Piece m_piece{.rows = 1};
  std::map<ItemId, int> m_slotOf;
  std::map<int, std::vector<int>> m_trunks;  ///< by signal: its source, and then its lanes
};

}  // namespace

double shapeLabelWidth(const Diagram::Signal& signal) {
  return std::ceil(textWidth(signal.shape, TextStyle::Shape)) + 12;
}

double stubWidth(const Stub& stub) { return std::ceil(textWidth(stub.text, TextStyle::Shape) / 8) * 8 + 16; }

double stemLength(std::size_t outlets) { return outlets > 1 ? 18 : 5; }

Piece pieceOf(const Scene& scene, ItemId block, std::span<const Hop> hops, const Stubs& stubs,
              std::unordered_map<ItemId, Outline>& outlines) {
  return PieceBuilder(scene, block).build(hops, stubs, outlines);
}

}  // namespace fusescope
