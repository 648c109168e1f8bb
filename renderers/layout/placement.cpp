// From a piece's rows of slots to boxes, wires and tags.
#include <algorithm>
#include <cmath>
#include <map>
#include <ranges>

#include "renderers/layout/metrics.h"
#include "renderers/layout/piece.h"

namespace fusescope {
namespace {

using Slot = Piece::Slot;

constexpr double blockMargin = 14;
constexpr double sceneMargin = 28;
constexpr double pinSpacing = 14;
/// A block whose sides differ by less is made even, which looks calmer.
constexpr double mostEvenedOut = 72;

class Placer {
 public:
  Placer(Piece piece, ItemId block, Scene& scene)
      : m_slots(std::move(piece.cells)),
        m_edges(std::move(piece.edges)),
        m_tops(piece.rows),
        m_bottoms(piece.rows),
        m_block(block),
        m_scene(scene),
        m_diagram(*scene.diagram) {}

  Outline place(RowArranger& arranger) && {
    arrangeAcross(arranger);
    placeOutlets();
    alignPorts(Slot::Kind::InPort);
    alignPorts(Slot::Kind::OutPort);
    placeInlets();
    arrangeDown();
    measure();

    Scene::Box& box = m_scene.boxes[m_block];
    box.firstWire = static_cast<int>(m_scene.wires.size());
    box.firstTag = static_cast<int>(m_scene.tags.size());
    for (const Slot& slot : m_slots) emitSlot(slot);
    for (std::size_t edge = 0; edge < m_edges.size(); ++edge) emitEdge(edge);
    box.wireCount = static_cast<int>(m_scene.wires.size()) - box.firstWire;
    box.tagCount = static_cast<int>(m_scene.tags.size()) - box.firstTag;
    return std::move(m_outline);
  }

 private:
  static bool isPort(const Slot& slot) { return slot.kind == Slot::Kind::InPort || slot.kind == Slot::Kind::OutPort; }
  static bool takesArrow(const Slot& slot) { return slot.kind == Slot::Kind::Card; }
  static double pinX(const Slot& slot, std::span<const Pin> pins, int signal) {
    const auto pin = std::ranges::find(pins, signal, &Pin::signal);
    return slot.x + (pin == pins.end() ? 0 : pin->x);
  }
  [[nodiscard]] double startOf(const Piece::Edge& edge) const {
    return pinX(m_slots[edge.from], m_slots[edge.from].outline.outlets, edge.signal);
  }

  /// The main flow is kept upright, and so is each lane; a line turns into or out of its lane.
  [[nodiscard]] int weightOf(const Piece::Edge& edge) const {
    const Slot& from = m_slots[edge.from];
    const Slot& to = m_slots[edge.to];

    const int lanes = static_cast<int>(from.kind == Slot::Kind::Lane) + static_cast<int>(to.kind == Slot::Kind::Lane);
    return lanes == 1 ? 1 : 16;
  }

  void arrangeAcross(RowArranger& arranger) {
    Layers layers;
    for (const Slot& slot : m_slots) {
      layers.cells.push_back({slot.row, 2 + 2 * static_cast<int>(std::max(slot.outline.left, slot.outline.right))});
    }
    for (const Piece::Edge& edge : m_edges) layers.edges.push_back({edge.from, edge.to, weightOf(edge)});
    for (auto [slot, x] : std::views::zip(m_slots, arranger.arrange(layers))) slot.x = x;

    // Lanes keep to the right in every block, so that a skip connection does not change sides as it enters one.
    double lean = 0;
    for (const Piece::Edge& edge : m_edges) {
      const bool leavesLane = m_slots[edge.from].kind == Slot::Kind::Lane && m_slots[edge.to].item != none;
      if (leavesLane) lean += m_slots[edge.from].x - m_slots[edge.to].x;
    }
    for (Slot& slot : m_slots) slot.x *= lean < 0 ? -1 : 1;

    // The spine goes through the port nearest the middle, or else through the last child.
    std::vector<double> ports;
    double middle = 0;
    double spine = 0;
    for (const Slot& slot : m_slots) {
      if (isPort(slot)) ports.push_back(slot.x);
      if (slot.item != none) spine = slot.x;
      middle += slot.x / static_cast<double>(m_slots.size());
    }
    if (!ports.empty()) spine = std::ranges::min(ports, {}, [&](double x) { return std::abs(x - middle); });
    for (Slot& slot : m_slots) slot.x -= spine;
  }

  /// A card's shape labels stand side by side, in the order of where they lead.
  void placeOutlets() {
    for (const Piece::Edge& edge : m_edges) {
      Slot& from = m_slots[edge.from];
      if (from.kind != Slot::Kind::Card) continue;
      std::ranges::find(from.outline.outlets, edge.signal, &Pin::signal)->x = m_slots[edge.to].x;
    }
    for (Slot& slot : m_slots) {
      if (slot.kind != Slot::Kind::Card) continue;
      std::ranges::stable_sort(slot.outline.outlets, {}, &Pin::x);
      double width = 0;
      for (Pin& pin : slot.outline.outlets) {
        const double own = shapeLabelWidth(m_diagram.tensors[pin.signal]);
        pin.x = width + own / 2;
        width += own;
      }
      for (Pin& pin : slot.outline.outlets) pin.x = std::round(pin.x - width / 2);
    }
  }

  /// Graphviz lines a port up with the middle of a child. Here it moves to the very pin, so that its wire is straight.
  void alignPorts(Slot::Kind kind) {
    std::map<int, std::vector<double>> pins;
    for (const Piece::Edge& edge : m_edges) {
      const int port = kind == Slot::Kind::InPort ? edge.from : edge.to;
      if (m_slots[port].kind != kind) continue;
      const Slot& to = m_slots[edge.to];
      const double x = m_slots[port].x;
      const double reach = to.size.width() / 4;
      const double pin = kind == Slot::Kind::OutPort   ? startOf(edge)
                         : to.kind == Slot::Kind::Card ? std::clamp(x, to.x - reach, to.x + reach)
                                                       : pinX(to, to.outline.inlets, edge.signal);
      pins[port].push_back(pin);
    }
    std::vector<std::pair<double, int>> order;
    for (const auto& [port, choices] : pins) {
      const auto [first, last] = std::ranges::minmax(choices);
      order.emplace_back(std::clamp(0.0, first, last), port);  // one that forks stays as near the spine as it can
    }
    std::ranges::sort(order);
    double least = std::numeric_limits<double>::lowest();
    for (const auto& [pin, port] : order) {
      m_slots[port].x = std::max(pin, least);
      least = m_slots[port].x + pinSpacing;
    }
  }

  /// A wire enters a card as near as it can to where it comes from, and clear of the others.
  void placeInlets() {
    std::vector<std::vector<std::size_t>> entering(m_slots.size());
    for (std::size_t index = 0; index < m_edges.size(); ++index) {
      const Piece::Edge& edge = m_edges[index];
      const Slot& to = m_slots[edge.to];
      m_ends.push_back(to.kind == Slot::Kind::Card ? startOf(edge) : pinX(to, to.outline.inlets, edge.signal));
      if (to.kind == Slot::Kind::Card) entering[edge.to].push_back(index);
    }
    for (auto [slot, edges] : std::views::zip(m_slots, entering)) {
      if (edges.empty()) continue;
      std::ranges::stable_sort(edges, {}, [&](std::size_t edge) { return m_ends[edge]; });
      const auto count = static_cast<double>(edges.size());
      const double reach =
          std::min(slot.size.width() / 2 - 14, std::max(slot.size.width() / 4, count * pinSpacing / 2));
      const double step = std::min(pinSpacing, std::floor(2 * reach / count));
      double least = slot.x - reach;
      double most = slot.x + reach - step * (count - 1);
      for (const std::size_t edge : edges) {
        m_ends[edge] = std::min(std::max(m_ends[edge], least), most);
        least = m_ends[edge] + step;
        most += step;
      }
    }
  }

  /// A gap is taller where its wires go far sideways, so that they never run flat.
  void arrangeDown() {
    std::vector<double> heights(m_tops.size());
    std::vector<double> gaps(m_tops.size());
    for (const Slot& slot : m_slots) {
      heights[slot.row] = std::max(heights[slot.row], slot.outline.height);
      if (slot.row + 2 < std::ssize(gaps) && slot.outline.height > 0) gaps[slot.row] = 14;
    }
    for (const auto& [edge, end] : std::views::zip(m_edges, m_ends)) {
      const double sideways = std::abs(end - startOf(edge));
      const double curve = sideways < 1 ? 0 : std::min(12 + std::sqrt(sideways) * 1.4, 72.0);
      const bool isHeader = m_slots[edge.from].row == 0 && heights.front() == 0;
      const double arrow = takesArrow(m_slots[edge.to]) ? metrics::arrowLength : 0;
      double& gap = gaps[m_slots[edge.from].row];
      gap = std::max(gap, std::round(arrow + std::max(curve, isHeader || arrow == 0 ? 0.0 : 9.0)));
    }
    double y = m_block == Diagram::root ? sceneMargin : metrics::titleHeight + 2;
    for (std::size_t row = 0; row < m_tops.size(); ++row) {
      m_tops[row] = y;
      m_bottoms[row] = y + heights[row];
      y = m_bottoms[row] + gaps[row];
    }
    for (Slot& slot : m_slots) slot.y = m_tops[slot.row];
  }

  void measure() {
    const Diagram::Item& item = m_diagram.items[m_block];
    const double margin = m_block == Diagram::root ? sceneMargin : blockMargin;
    double left = 0;
    double right = 0;
    for (const Slot& slot : m_slots) {
      left = std::max(left, slot.outline.left - slot.x + margin);
      right = std::max(right, slot.outline.right + slot.x + margin);
      if (slot.kind != Slot::Kind::InPort) continue;
      // Wires come in between the title and the badge.
      left = std::max(left, std::ceil(headerWidth(item)) + 10 - slot.x);
      right = std::max(right, metrics::badgeWidth + metrics::padding + 10 + slot.x);
    }
    right = std::max(right, std::ceil(headerWidth(item)) + metrics::badgeWidth + metrics::padding - left);
    double height = m_bottoms.back() + margin;

    if (item.isFoldable() && m_diagram.items[item.children.back()].kind == Diagram::Kind::Schedule) {
      const QRectF schedule({right + 6, metrics::titleHeight + 8}, cardSize(m_diagram.items[item.children.back()]));
      m_scene.boxes[item.children.back()].rect = schedule;
      right = schedule.right() + margin;
      height = std::max(height, schedule.bottom() + margin);
    }
    if (std::abs(left - right) < mostEvenedOut) left = right = std::max(left, right);
    m_outline = {.left = left, .right = right, .height = height};
  }

  void emitSlot(const Slot& slot) {
    const QRectF rect({slot.x - slot.size.width() / 2, slot.y}, slot.size);
    if (slot.kind == Slot::Kind::OpenBlock) {
      const Outline& outline = slot.outline;
      m_scene.boxes[slot.item].rect = {slot.x - outline.left, slot.y, outline.left + outline.right, outline.height};
    } else if (slot.kind == Slot::Kind::Card) {
      m_scene.boxes[slot.item].rect = rect;
      if (slot.outline.height > rect.height()) emitShapes(slot, rect);
      if (slot.entering)
        emitStub(*slot.entering, Scene::Tag::Kind::StubIn, rect.left() - metrics::stubGap - stubWidth(*slot.entering),
                 slot);
      if (slot.leaving) emitStub(*slot.leaving, Scene::Tag::Kind::StubOut, rect.right() + metrics::stubGap, slot);
    }
  }

  void emitStub(const Stub& stub, Scene::Tag::Kind kind, double left, const Slot& card) {
    const double top = card.y + (metrics::titleHeight - metrics::stubHeight) / 2;
    m_scene.tags.push_back({.kind = kind,
                            .isBackward = stub.isBackward,
                            .rect = {left, top, stubWidth(stub), metrics::stubHeight},
                            .text = stub.text,
                            .signal = stub.signal,
                            .card = card.item,
                            .farEnd = stub.farEnd});
  }

  void emitShapes(const Slot& slot, const QRectF& card) {
    const double top = card.bottom() + stemLength(slot.outline.outlets.size());
    const double squeeze =
        std::min(1.0, (card.width() / 2 - metrics::padding) /
                          (1 + std::abs(slot.outline.outlets.back().x - slot.outline.outlets.front().x)));
    for (const Pin& pin : slot.outline.outlets) {
      const Diagram::Signal& signal = m_diagram.tensors[pin.signal];
      const double x = slot.x + pin.x;
      const QPointF start(slot.x + std::round(pin.x * squeeze), card.bottom());
      m_scene.wires.push_back(
          {start, start.y(), {x, signal.shape.isEmpty() ? top + metrics::tagHeight : top}, pin.signal});
      if (signal.shape.isEmpty()) continue;
      const double width = shapeLabelWidth(signal) - 8;
      m_scene.tags.push_back({.rect = {x - width / 2, top, width, metrics::tagHeight},
                              .text = signal.shape,
                              .signal = pin.signal,
                              .card = slot.item});
    }
  }

  void emitEdge(std::size_t index) {
    const Piece::Edge& edge = m_edges[index];
    const Slot& from = m_slots[edge.from];
    const Slot& to = m_slots[edge.to];
    const QPointF start(startOf(edge), from.kind == Slot::Kind::InPort ? 0 : from.y + from.outline.height);
    const QPointF end(m_ends[index], to.y);
    m_scene.wires.push_back({start, m_bottoms[from.row], end, edge.signal, to.item, takesArrow(to)});
    if (from.kind == Slot::Kind::InPort) m_outline.inlets.push_back({edge.signal, from.x});
    if (to.kind == Slot::Kind::OutPort) {
      m_scene.wires.push_back({end, end.y(), {end.x(), m_outline.height}, edge.signal});
      m_outline.outlets.push_back({edge.signal, to.x});
    }
  }

  std::vector<Slot> m_slots;
  std::vector<Piece::Edge> m_edges;
  std::vector<double> m_ends;  ///< the x at which each edge arrives
  std::vector<double> m_tops;  ///< of each row
  std::vector<double> m_bottoms;
  Outline m_outline;
  ItemId m_block;
  Scene& m_scene;
  const Diagram& m_diagram;
};

}  // namespace

Outline placePiece(Piece piece, ItemId block, RowArranger& arranger, Scene& scene) {
  return Placer(std::move(piece), block, scene).place(arranger);
}

}  // namespace fusescope
