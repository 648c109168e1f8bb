#include "profiler/inputs/uses.h"

#include <algorithm>
#include <array>
#include <numeric>
#include <set>

namespace fusescope {
namespace {

/// An input of an operator, in any domain.
struct OperatorSlot {
  std::string_view op;
  std::size_t slot = 0;

  bool operator==(const OperatorSlot&) const = default;
};

constexpr int axisAttribute = -1;
constexpr int everyAxis = -2;

/// The slot holds indices along an axis of another.
struct Indexing {
  OperatorSlot indices;
  std::size_t table = 0;
  int axis = 0;
};

constexpr auto indexings = std::to_array<Indexing>({
    {{"Gather", 1}, 0, axisAttribute},
    {{"GatherElements", 1}, 0, axisAttribute},
    {{"GatherND", 1}, 0, everyAxis},
    {{"GatherBlockQuantized", 1}, 0, 0},
    {{"Scatter", 1}, 0, axisAttribute},
    {{"ScatterElements", 1}, 0, axisAttribute},
    {{"ScatterND", 1}, 0, everyAxis},
    {{"EmbedLayerNormalization", 0}, 2, 0},
    {{"EmbedLayerNormalization", 1}, 4, 0},
    {{"EmbedLayerNormalization", 8}, 3, 0},
    {{"NegativeLogLikelihoodLoss", 1}, 0, 1},
    {{"SoftmaxCrossEntropyLoss", 1}, 0, 1},
    {{"RoiAlign", 2}, 0, 0},
});

constexpr auto positiveSlots = std::to_array<OperatorSlot>({{"Div", 1},
                                                            {"Mod", 1},
                                                            {"Reciprocal", 0},
                                                            {"Sqrt", 0},
                                                            {"Log", 0},
                                                            {"Pow", 0},
                                                            {"BatchNormalization", 4},
                                                            {"QuantizeLinear", 1},
                                                            {"DequantizeLinear", 1}});

/// The slot holds axes, which have to differ.
constexpr auto axesSlots = std::to_array<OperatorSlot>({{"Slice", 3}, {"Unsqueeze", 1}, {"CumSum", 1}, {"Pad", 3}});

constexpr double usualCount = 8;
constexpr auto usualSettings = std::to_array<std::pair<OperatorSlot, double>>({
    {{"ConstantOfShape", 0}, usualCount},
    {{"Dropout", 1}, 0.5},
    {{"Dropout", 2}, 0},
    {{"Expand", 1}, 1},
    {{"Loop", 0}, usualCount},
    {{"NonMaxSuppression", 2}, usualCount},
    {{"NonMaxSuppression", 3}, 0.5},
    {{"NonMaxSuppression", 4}, 0},
    {{"OneHot", 1}, usualCount},
    {{"Range", 0}, 0},
    {{"Range", 1}, usualCount},
    {{"Range", 2}, 1},
    {{"Resize", 2}, 1},
    {{"Slice", 1}, 0},
    {{"Slice", 2}, usualCount},
    {{"Upsample", 1}, 1},
});

/// These keep the elements and their order.
constexpr auto viewingOps =
    std::to_array<std::string_view>({"Cast", "CastLike", "Flatten", "Identity", "Reshape", "Squeeze", "Unsqueeze"});
constexpr auto movingOps =
    std::to_array<std::string_view>({"Concat", "Expand", "Gather", "Pad", "Slice", "Split", "Tile", "Transpose"});

class UseFinder {
 public:
  UseFinder(const Graph& graph, ValueId input, const InputShapes& shapes) : m_graph(graph), m_shapes(shapes) {
    for (const ValueId id : graph.inputs) {
      const Value& value = graph.values[id];
      if (!value.type.shape || !shapes.contains(value.name)) continue;
      for (const auto& [size, extent] : std::views::zip(*value.type.shape, shapes.at(value.name))) {
        if (size.name()) m_sizes[*size.name()] = extent;
      }
    }
    constexpr std::int64_t mostSettings = 64;
    m_count = std::min(elementCount(extentsOf(graph, input).value_or(Extents())), mostSettings);
    follow(graph, input, true);
  }

  InputUse result() && {
    while (!m_pending.empty()) {
      const auto [graph, id, isWhole] = m_pending.back();
      m_pending.pop_back();
      for (const NodeId reader : graph->values[id].consumers) visit(*graph, graph->nodes[reader], id, isWhole);
    }
    return std::move(m_use);
  }

 private:
  struct Place {
    const Graph* graph;
    ValueId value;
    bool isWhole;  ///< it has all the input's elements, in their order
  };

  void follow(const Graph& graph, ValueId value, bool isWhole) {
    if (value != none && m_seen.emplace(&graph, value).second) m_pending.push_back({&graph, value, isWhole});
  }

  [[nodiscard]] Shape shapeOf(const Graph& graph, ValueId id) const {
    if (id == none) return {};
    const Value& value = graph.values[id];
    const auto given = &graph == &m_graph || value.captured ? m_shapes.find(value.name) : m_shapes.end();
    if (given != m_shapes.end()) return {given->second.begin(), given->second.end()};
    Shape shape = value.type.shape.value_or(Shape());
    for (Dim& size : shape) size = size.bound(m_sizes);
    return shape;
  }

  [[nodiscard]] std::optional<Extents> extentsOf(const Graph& graph, ValueId id) const {
    if (id == none || (!graph.values[id].type.shape && !m_shapes.contains(graph.values[id].name))) return {};
    return TensorType{.shape = shapeOf(graph, id)}.extents();
  }

  /// A negative axis counts from the last.
  [[nodiscard]] std::optional<std::int64_t> sizeAt(const Graph& graph, ValueId id, std::int64_t axis) const {
    const Shape shape = shapeOf(graph, id);
    axis += axis < 0 ? std::ssize(shape) : 0;
    return axis >= 0 && axis < std::ssize(shape) ? shape[axis].number() : std::nullopt;
  }

  void visit(const Graph& graph, const Node& node, ValueId id, bool isWhole) {
    if (std::ranges::contains(node.captures, id)) {
      for (const GraphPtr& body : node.bodies()) {
        const auto inner = std::ranges::find_if(
            body->values, [&](const Value& value) { return value.captured && value.name == graph.values[id].name; });
        if (inner != body->values.end()) follow(*body, static_cast<ValueId>(inner - body->values.begin()), isWhole);
      }
    }
    for (std::size_t slot = 0; slot < node.inputs.size(); ++slot) {
      if (node.inputs[slot] != id) continue;
      if (node.function && slot < node.function->inputs.size())
        follow(*node.function, node.function->inputs[slot], isWhole);
      noteTable(graph, node, slot);
      m_use.isPositive = m_use.isPositive || std::ranges::contains(positiveSlots, OperatorSlot{node.op, slot});
      m_use.isConverted = m_use.isConverted || node.is("Cast");
      if (isWhole && m_use.elements.empty()) m_use.elements = settingFor(graph, node, slot);

      const bool isView = std::ranges::contains(viewingOps, node.op);
      if ((slot != 0 && !node.is("Concat")) || (!isView && !std::ranges::contains(movingOps, node.op))) continue;
      for (const ValueId output : node.outputs) follow(graph, output, isWhole && isView);
    }
  }

  void noteTable(const Graph& graph, const Node& node, std::size_t slot) {
    const auto note = [&](std::optional<std::int64_t> rows) {
      if (rows > 0) m_use.rows = std::min(*rows, m_use.rows.value_or(*rows));
    };
    if (node.op == "RotaryEmbedding" && slot == (node.domain.empty() ? 3 : 1)) note(sizeAt(graph, node.input(2), 0));
    if (node.is("OneHot") && slot == 0 && node.input(1) != none) {
      const Tensor* depth = graph.values[node.inputs[1]].constant();
      if (depth && depth->size() == 1) note(depth->toIntegers()[0]);
    }
    const auto* found = std::ranges::find(indexings, OperatorSlot{node.op, slot}, &Indexing::indices);
    if (found == indexings.end()) return;
    const ValueId table = node.input(found->table);
    if (found->axis == everyAxis) {
      for (const Dim& size : shapeOf(graph, table)) note(size.number());
    } else {
      note(sizeAt(graph, table, found->axis == axisAttribute ? node.attribute<std::int64_t>("axis", 0) : found->axis));
    }
  }

  /// Elements for a slot that sets up its operator; empty for one that holds data.
  [[nodiscard]] std::vector<double> settingFor(const Graph& graph, const Node& node, std::size_t slot) const {
    const OperatorSlot at{node.op, slot};
    if (const auto* usual = std::ranges::find(usualSettings, at, [](const auto& row) { return row.first; });
        usual != usualSettings.end()) {
      return {usual->second};
    }
    if (std::ranges::contains(axesSlots, at) || (node.op.starts_with("Reduce") && slot == 1)) {
      std::vector<double> axes(m_count);
      std::ranges::iota(axes, 0);
      return axes;
    }
    if (const std::optional<std::int64_t> length = lengthFor(graph, node, slot)) return {static_cast<double>(*length)};
    const std::optional<Extents> data = extentsOf(graph, node.input(0));
    const Extents sizes = data && m_count > 0 ? sizesFor(graph, node, slot, *data) : Extents();
    return {sizes.begin(), sizes.end()};
  }

  [[nodiscard]] std::optional<std::int64_t> lengthFor(const Graph& graph, const Node& node, std::size_t slot) const {
    if ((node.is("LSTM") || node.is("GRU") || node.is("RNN")) && slot == 4) {
      return sizeAt(graph, node.input(0), node.attribute<std::int64_t>("layout", 0));
    }
    if (node.is("ReverseSequence") && slot == 1) {
      return sizeAt(graph, node.input(0), node.attribute<std::int64_t>("time_axis", 0));
    }
    if (node.op == "GroupQueryAttention" && (slot == 5 || slot == 6)) {
      const std::optional<std::int64_t> tokens = sizeAt(graph, node.input(0), 1);
      if (!tokens) return {};
      // The one slot holds each sequence's last position, and the other its length.
      return sizeAt(graph, node.input(3), 2).value_or(0) + *tokens - (slot == 5 ? 1 : 0);
    }
    return {};
  }

  /// For a slot that holds a shape, or parts of one.
  [[nodiscard]] Extents sizesFor(const Graph& graph, const Node& node, std::size_t slot, const Extents& data) const {
    const bool isShape = (node.is("Reshape") && slot == 1) || (node.is("Resize") && slot == 3);
    if (isShape && !node.outputs.empty()) {
      if (auto stated = extentsOf(graph, node.outputs[0]); stated && std::ssize(*stated) == m_count) return *stated;
      if (std::ssize(data) == m_count) return data;
      Extents flat(m_count, 1);
      flat.back() = node.is("Reshape") ? elementCount(data) : 1;
      return flat;
    }
    if (node.is("Split") && slot == 1) {
      const std::int64_t whole = sizeAt(graph, node.input(0), node.attribute<std::int64_t>("axis", 0)).value_or(0);
      Extents parts(m_count, whole / m_count);
      parts.back() += whole % m_count;
      return parts;
    }
    Extents ones;
    for (std::int64_t axis = 0; node.is("Squeeze") && slot == 1 && axis < std::ssize(data); ++axis) {
      if (data[axis] == 1) ones.push_back(axis);
    }
    return ones;
  }

  const Graph& m_graph;
  const InputShapes& m_shapes;
  std::map<std::string, std::int64_t> m_sizes;
  std::int64_t m_count = 0;
  std::vector<Place> m_pending;
  std::set<std::pair<const Graph*, ValueId>> m_seen;
  InputUse m_use;
};

}  // namespace

InputUse useOf(const Graph& graph, ValueId input, const InputShapes& shapes) {
  return UseFinder(graph, input, shapes).result();
}

}  // namespace fusescope
