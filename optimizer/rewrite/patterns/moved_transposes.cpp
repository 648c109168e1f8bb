// Transpose(Relu(Transpose(x))) -> Relu(x). A Transpose's region is all that is joined to its result through nodes that
// work in any order of axes. The whole region changes to the order before the Transpose, if fewer Transposes are then
// needed round it.

#include <algorithm>
#include <map>
#include <ranges>
#include <set>

#include "optimizer/rewrite/computed.h"
#include "optimizer/rewrite/layouts.h"
#include "optimizer/rewrite/rules.h"

namespace fusescope::rewriting {
namespace {

bool isElementwise(const Node& node) {
  return isAnyOf(&node,
                 "Abs Add And Cast Ceil Celu Clip Cos Div Elu Equal Erf Exp Floor Gelu Greater GreaterOrEqual "
                 "HardSigmoid HardSwish Identity IsNaN LeakyRelu Less LessOrEqual Log Max Mean Min Mish Mul Neg Not Or "
                 "Pow Reciprocal Relu Round Selu Sigmoid Sign Sin Softplus Softsign Sqrt Sub Sum Swish Tanh Where Xor");
}

bool isReduction(const Node& node) { return isAnyOf(&node, "ReduceMean ReduceSum ReduceMax ReduceMin ReduceL2"); }

class Region {
 public:
  Region(const Scope& scope, const Node& transpose, Extents order)
      : m_scope(scope), m_order(std::move(order)), m_result(scope, {&transpose}) {}

  Outcome run() {
    reach(m_result.matched[0]->outputs[0]);
    std::size_t explored = 0;
    while (explored < m_values.size()) explore(m_values[explored++]);
    const auto closesLoop = [&](ValueId value) {
      const Node* before = m_scope.producer(value, "Transpose");
      return before && isInside(m_scope.value(before->inputs[0]).producer);
    };
    m_isPossible = m_isPossible && std::ranges::none_of(m_values, closesLoop);
    if (m_nodes.empty() || !m_isNew || !m_isPossible || m_saved <= 0) return NoMatch{};
    for (const ValueId value : m_values) m_moved[value] = isInside(m_scope.value(value).producer) ? none : enter(value);
    for (const NodeId id : sortedNodes()) move(m_scope.graph.nodes[id]);
    for (const ValueId value : m_values) leave(value);
    // The Transpose that this started from goes of itself once nothing reads it.
    m_result.matched.erase(m_result.matched.begin());
    return std::move(m_result);
  }

 private:
  [[nodiscard]] bool isInside(NodeId id) const { return m_nodes.contains(id); }

  /// The inputs whose axes line up with the result's.
  [[nodiscard]] std::vector<ValueId> dataOf(const Node& node) const {
    if (!isElementwise(node) && !node.is("Concat")) return {node.inputs[0]};
    std::vector<ValueId> data = node.inputs;
    std::erase_if(data, [&](ValueId input) {
      const std::optional<Extents> extents = input == none ? Extents() : m_scope.value(input).type.extents();
      return !node.is("Concat") && extents && elementCount(*extents) == 1;
    });
    return data;
  }

  [[nodiscard]] bool canMove(const Node& node) const {
    const auto hasAllAxes = [&](ValueId id) { return m_scope.rank(id) == std::ssize(m_order); };
    if (node.input(0) == none || node.outputs.empty() || !std::ranges::all_of(node.outputs, hasAllAxes)) return false;
    if (!std::ranges::all_of(dataOf(node), [&](ValueId id) { return hasAllAxes(id) || m_scope.constant(id); }))
      return false;
    if (isElementwise(node) || isAnyOf(&node, "Concat Split")) return true;
    if (isAnyOf(&node, "Softmax LogSoftmax")) return m_scope.opset >= 13;
    if (node.is("Pad"))
      return node.input(3) == none && m_scope.list(node, 1, "pads").value_or(Extents()).size() == 2 * m_order.size();
    if (isReduction(node)) return m_scope.list(node, 1, "axes").has_value();
    return cutsOf(m_scope, &node).has_value();
  }

  void reach(ValueId value) {
    if (m_moved.emplace(value, none).second) m_values.push_back(value);
  }

  /// Takes the node in, if it can move.
  bool take(NodeId id) {
    if (id == none || isInside(id)) return id != none;
    const Node& node = m_scope.graph.nodes[id];
    if (!m_isNew || !canMove(node)) return false;
    const int explorer = m_scope.idOf(*m_result.matched[0]);
    m_isNew = m_scope.firstWith(formatted("{} {}", id, toString(m_order)), explorer) == explorer;
    m_nodes.insert(id);
    for (const ValueId value : dataOf(node)) reach(value);
    for (const ValueId value : node.outputs) reach(value);
    return true;
  }

  [[nodiscard]] bool isTranspose(const Node& node) const { return orderOf(m_scope, &node).size() == m_order.size(); }

  /// Whether the node reads the value in the new order.
  [[nodiscard]] bool follows(NodeId reader, ValueId value) const {
    return isInside(reader) && std::ranges::contains(dataOf(m_scope.graph.nodes[reader]), value);
  }

  /// Counts the Transposes that the value would lose and gain.
  void explore(ValueId id) {
    const Value& value = m_scope.value(id);
    if (value.constant()) {
      // A shared weight would be stored twice.
      m_isPossible = m_isPossible && (value.consumers.size() == 1 || value.constant()->byteSize() <= 64 << 10);
      return;
    }
    const bool isMadeInside = take(value.producer);
    bool staysInUse = value.isOutput;
    for (const NodeId reader : value.consumers) {
      if (take(reader) && follows(reader, id)) continue;
      const Node& node = m_scope.graph.nodes[reader];
      const bool merges = isMadeInside && isTranspose(node);
      if (merges && std::ranges::is_sorted(composed(m_order, orderOf(m_scope, &node)))) ++m_saved;
      staysInUse = staysInUse || !merges;
    }
    const Extents before = orderOf(m_scope, m_scope.producer(id));
    if (isMadeInside) {
      m_saved -= staysInUse ? 1 : 0;
    } else {
      m_saved += (!before.empty() && !staysInUse ? 1 : 0) - (before == m_order ? 0 : 1);
    }
  }

  /// Each after those that it reads.
  [[nodiscard]] std::vector<NodeId> sortedNodes() const {
    std::map<NodeId, std::set<NodeId>> waitsFor;
    std::vector<NodeId> sorted;
    for (const NodeId id : m_nodes) {
      for (const ValueId input : dataOf(m_scope.graph.nodes[id])) {
        if (isInside(m_scope.value(input).producer)) waitsFor[id].insert(m_scope.value(input).producer);
      }
      if (!waitsFor.contains(id)) sorted.push_back(id);
    }
    for (std::size_t next = 0; next < sorted.size(); ++next) {
      for (const ValueId output : m_scope.graph.nodes[sorted[next]].outputs) {
        for (const NodeId reader : m_scope.value(output).consumers) {
          if (waitsFor[reader].erase(sorted[next]) > 0 && waitsFor[reader].empty()) sorted.push_back(reader);
        }
      }
    }
    return sorted;
  }

  /// A value from outside, in the new order.
  ValueId enter(ValueId value) {
    const Extents back = inverted(m_order);
    if (const Tensor* constant = m_scope.constant(value)) {
      Extents extents = constant->extents();
      extents.insert(extents.begin(), m_order.size() - extents.size(), 1);
      return m_result.weight(m_scope.name(value) + "_moved",
                             computed("Transpose", {constant->reshaped(extents)}, {{"perm", back}}));
    }
    const Node* before = m_scope.producer(value, "Transpose");
    if (!before || !isTranspose(*before)) return addTranspose(m_result, value, back);
    return addTranspose(m_result, before->inputs[0], composed(orderOf(m_scope, before), back));
  }

  [[nodiscard]] std::int64_t movedAxis(std::int64_t axis) const {
    return m_order.at(axis < 0 ? axis + std::ssize(m_order) : axis);
  }

  /// Sets the list that is the copy's second input, or in older opsets an attribute.
  void setList(Node& copy, std::string_view name, const Extents& list) {
    if (copy.input(1) == none) {
      setAttribute(copy, name, list);
    } else {
      copy.inputs[1] = m_result.list(name, list);
    }
  }

  void move(const Node& node) {
    m_result.matched.push_back(&node);
    std::vector<ValueId> inputs = node.inputs;
    for (const ValueId data : dataOf(node)) std::ranges::replace(inputs, data, m_moved.at(data));
    if (auto cuts = cutsOf(m_scope, &node)) {
      for (Cut& cut : *cuts) cut.axis = movedAxis(cut.axis);
      m_moved[node.outputs[0]] = addSlice(m_result, inputs[0], *cuts);
      m_result.nodes.back().heirOf = &node;
      return;
    }
    Node& copy = m_result.copy(node, inputs);
    for (const auto [old, now] : std::views::zip(node.outputs, copy.outputs)) m_moved[old] = now;
    if (isAnyOf(&node, "Concat Split Softmax LogSoftmax")) {
      setAttribute(copy, "axis", movedAxis(node.attribute<std::int64_t>("axis", node.is("Split") ? 0 : -1)));
    } else if (node.is("Pad")) {
      const Extents pads = m_scope.list(node, 1, "pads").value_or(Extents());
      Extents moved(pads.size());
      for (std::size_t i = 0; i < pads.size(); ++i)
        moved[(i - (i % m_order.size())) + m_order[i % m_order.size()]] = pads[i];
      setList(copy, "pads", moved);
    } else if (Extents axes = isReduction(node) ? m_scope.list(node, 1, "axes").value_or(Extents()) : Extents();
               !axes.empty()) {
      for (std::int64_t& axis : axes) axis = movedAxis(axis);
      setList(copy, "axes", axes);
    }
  }

  /// Gives the value back in the old order. If only Transposes read it, they merge with that one or cancel it.
  void leave(ValueId id) {
    const Value& value = m_scope.value(id);
    if (!isInside(value.producer)) return;
    bool isWanted = value.isOutput;
    for (const NodeId reader : value.consumers) {
      const Node& node = m_scope.graph.nodes[reader];
      if (follows(reader, id)) continue;
      if (!isTranspose(node)) {
        isWanted = true;
        continue;
      }
      m_result.matched.push_back(&node);
      m_result.gives(node.outputs[0], addTranspose(m_result, m_moved[id], composed(m_order, orderOf(m_scope, &node))));
    }
    if (isWanted) m_result.gives(id, addTranspose(m_result, m_moved[id], m_order));
  }

  const Scope& m_scope;
  Extents m_order;
  Replacement m_result;
  std::set<NodeId> m_nodes;
  std::vector<ValueId> m_values;
  std::map<ValueId, ValueId> m_moved;  ///< each of those in the new order
  int m_saved = 0;                     ///< Transposes
  bool m_isNew = true;                 ///< no other Transpose of this order has been here
  bool m_isPossible = true;
};

Outcome matchRegion(const Scope& scope, const Node& transpose) {
  Extents order = orderOf(scope, &transpose);
  return std::ranges::is_sorted(order) ? NoMatch{} : Region(scope, transpose, std::move(order)).run();
}

}  // namespace

const Rule movedTransposes{
    .about = {.name = "moved-transposes",
              .description = "Transposes move through element-wise work until they meet and cancel.",
              .kind = Kind::CleanUp,
              .example = R"(
        g (float[2,3,4] x) => (float[2,3,4] y)
        { a = Transpose<perm=[0,2,1]>(x) r = Relu(a) y = Transpose<perm=[0,2,1]>(r) })"},
    .roots = "Transpose",
    .match = matchRegion,
};

}  // namespace fusescope::rewriting
