#include "renderers/pattern/sketch.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "model/numeric.h"
#include "optimizer/plan.h"
#include "renderers/layout/rows.h"
#include "renderers/printable.h"

namespace fusescope {
namespace {

constexpr double sketchLine = 16;
constexpr double sketchGap = 15;
constexpr double sketchPadding = 7;
constexpr double sketchDot = 11;  ///< the room for an operator's colour

/// "w, 0.5": a single number by its value, and other weights by their names or, if those are long, their count.
/// A node without any shows its mode, such as "tanh".
QString weightsOf(const Graph& graph, const Node& node) {
  constexpr int longestShown = 12;
  QStringList names;
  for (const ValueId id : node.inputs) {
    if (id == none || !graph.values[id].weight) continue;
    const Tensor& weight = *graph.values[id].weight;
    const bool isNumber = weight.size() == 1 && isNumeric(weight.type());
    names += isNumber ? QString::number(weight.toDoubles()[0], 'g', 3) : printable(graph.values[id].name);
  }
  for (const Attribute& attribute : node.attributes) {
    const auto* mode = std::get_if<std::string>(&attribute.value);
    if (mode && names.isEmpty()) names += printable(*mode, longestShown);
  }
  if (const QString all = names.join(", "); all.size() <= longestShown) return all;
  return names.size() == 1 ? QString("weight") : QString("%1 weights").arg(names.size());
}

}  // namespace

Sketch::Sketch(const Graph& graph) {
  std::vector<int> boxOf(graph.values.size(), none);
  const auto boxesOf = [&](const std::vector<ValueId>& values) {
    std::vector<int> boxes;
    for (const ValueId id : values) {
      if (id != none && boxOf[id] != none && !std::ranges::contains(boxes, boxOf[id])) boxes.push_back(boxOf[id]);
    }
    return boxes;
  };
  for (const ValueId id : graph.inputs) boxOf[id] = addValue(graph.values[id].name);
  for (const Value& value : graph.values) {
    if (value.weight && value.consumers.empty() && !value.isOutput) addValue(value.name);
  }
  for (const Node& node : graph.nodes) {
    std::vector<ValueId> read = node.inputs;
    read.append_range(node.captures);
    m_boxes.push_back({.lines = {printable(node.op)}, .weights = weightsOf(graph, node), .sources = boxesOf(read)});
    for (const ValueId id : node.outputs) {
      if (id != none) boxOf[id] = static_cast<int>(m_boxes.size()) - 1;
    }
  }
  for (const ValueId id : graph.outputs) addValue(graph.values[id].name, boxesOf({id}));
  layOut();
}

Sketch::Sketch(const Plan& plan) {
  const Graph& graph = *plan.model.graph;
  for (const ValueId id : graph.inputs) addValue(graph.values[id].name);
  const auto first = static_cast<int>(m_boxes.size());
  std::vector<std::vector<int>> writers(graph.outputs.size());
  for (const Cluster& cluster : plan.clusters) {
    const auto place = static_cast<int>(m_boxes.size());
    Box box{.lines = printable(cluster.summary, longestName).split(" + ")};
    for (const Cluster::Input& input : cluster.inputs) {
      const int source = input.cluster == none ? input.graphInput : first + input.cluster;
      if (source != none && source < place && !std::ranges::contains(box.sources, source))
        box.sources.push_back(source);
    }
    for (const int output : cluster.graphOutputs) writers[output].push_back(place);
    m_boxes.push_back(std::move(box));
  }
  for (const auto& [id, sources] : std::views::zip(graph.outputs, writers)) addValue(graph.values[id].name, sources);
  layOut();
}

int Sketch::addValue(std::string_view name, std::vector<int> sources) {
  m_boxes.push_back({.lines = {printable(name, 12)}, .isValue = true, .sources = std::move(sources)});
  return static_cast<int>(m_boxes.size()) - 1;
}

/// Each box goes under the lowest of its sources, and one without any just above its first reader.
void Sketch::chooseRows() {
  std::vector<int> firstReaders(m_boxes.size(), none);
  for (Box& box : m_boxes) {
    for (const int source : box.sources) box.row = std::max(box.row, m_boxes[source].row + 1);
    for (const int source : box.sources)
      firstReaders[source] = firstReaders[source] == none ? box.row : std::min(firstReaders[source], box.row);
  }
  for (auto&& [box, reader] : std::views::zip(m_boxes, firstReaders)) {
    if (box.sources.empty() && reader != none) box.row = reader - 1;
  }
}

void Sketch::layOut() {
  chooseRows();
  Layers layers;  // the boxes, and after them the lanes in which wires pass a row
  std::vector<double> heights(std::ranges::max(m_boxes, {}, &Box::row).row + 1);
  for (Box& box : m_boxes) {
    double width = 0;
    for (const QString& line : box.lines) width = std::max(width, textWidth(line, TextStyle::Detail));
    if (!box.isValue) width += sketchDot;
    if (!box.weights.isEmpty()) width += 6 + textWidth(box.weights, TextStyle::Shape);
    box.rect.setSize({2 * std::ceil(width / 2 + sketchPadding),
                      sketchLine * static_cast<double>(box.lines.size()) + (box.isValue ? 0 : 6)});
    heights[box.row] = std::max(heights[box.row], box.rect.height());
    layers.cells.push_back({box.row, std::max(2, static_cast<int>(box.rect.width()) - (Layers::spacing / 2))});
  }
  std::map<int, std::vector<int>> trunks;  // by box: itself, and then its lanes
  for (int place = 0; place < std::ssize(m_boxes); ++place) {
    trunks[place] = {place};
    for (const int source : m_boxes[place].sources) {
      std::vector<int>& trunk = trunks[source];
      const int length = m_boxes[place].row - m_boxes[source].row;
      while (std::ssize(trunk) < length) {
        layers.edges.push_back({trunk.back(), static_cast<int>(layers.cells.size()), trunk.size() == 1 ? 1 : 16});
        layers.cells.push_back({layers.cells[trunk.back()].row + 1, 2});
        trunk.push_back(layers.edges.back().to);
      }
      layers.edges.push_back({trunk[length - 1], place, length == 1 ? 16 : 1});
    }
  }

  const std::vector<double> xs = RowArranger().arrange(layers);
  std::vector<double> tops{0};
  for (const double height : heights) tops.push_back(tops.back() + height + sketchGap);
  std::vector<QRectF> rects;
  QRectF bounds;
  for (std::size_t cell = 0; cell < xs.size(); ++cell) {
    const QSizeF size = cell < m_boxes.size() ? m_boxes[cell].rect.size() : QSizeF(2, 1);
    bounds |= rects.emplace_back(QPointF(std::round(xs[cell]) - size.width() / 2, tops[layers.cells[cell].row]), size);
  }
  for (QRectF& rect : rects) rect.translate(-bounds.left(), 0);
  for (auto&& [box, rect] : std::views::zip(m_boxes, rects)) box.rect = rect;
  for (const Layers::Edge& edge : layers.edges) {
    const QRectF& from = rects[edge.from];
    const QRectF& to = rects[edge.to];
    const double x = std::clamp(from.center().x(), to.center().x() - to.width() / 4, to.center().x() + to.width() / 4);
    const int row = layers.cells[edge.from].row;
    const bool entersBox = edge.to < std::ssize(m_boxes);
    m_wires.push_back({{from.center().x(), edge.from < std::ssize(m_boxes) ? from.bottom() : from.top()},
                       tops[row] + heights[row],
                       {entersBox ? x : to.center().x(), to.top()},
                       entersBox});
  }
  m_size = {bounds.width(), tops.back() - sketchGap};
}

void Sketch::paint(Surface& surface, QPointF corner, const Theme& theme) const {
  for (const Wire& wire : m_wires) {
    const QPointF tip = corner + wire.to;
    surface.wire(corner + wire.from, corner.y() + wire.bend, tip - QPointF(0, wire.hasArrow ? 3 : 0), {theme.wire});
    if (wire.hasArrow) surface.triangle(std::array{tip, tip + QPointF(-2.5, -4), tip + QPointF(2.5, -4)}, theme.wire);
  }
  for (const Box& box : m_boxes) {
    const QRectF rect = box.rect.translated(corner);
    if (box.isValue) {
      surface.box(rect, rect.height() / 2, {}, {theme.outline});
      surface.text(rect.center(), box.lines[0], TextStyle::Detail, theme.mutedText, Qt::AlignHCenter);
      continue;
    }
    const bool isCluster = box.lines.size() > 1;
    surface.box(rect, 5, isCluster ? theme.accentSoft : theme.surface, {isCluster ? theme.accent : theme.outline});
    QPointF at(rect.left() + sketchPadding, rect.top() + 3 + sketchLine / 2);
    surface.text({rect.right() - sketchPadding, at.y()}, box.weights, TextStyle::Shape, theme.mutedText,
                 Qt::AlignRight);
    for (const QString& line : box.lines) {
      surface.box({at - QPointF(0, 3), QSizeF(6, 6)}, 3, theme.colorOf(familyOf(line.toStdString())), {});
      surface.text(at + QPointF(sketchDot, 0), line, TextStyle::Detail, theme.text, Qt::AlignLeft);
      at.ry() += sketchLine;
    }
  }
}

}  // namespace fusescope
