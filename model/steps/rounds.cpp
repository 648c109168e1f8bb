// A run goes in rounds: one region of kernels, and then the nodes that run alone. Each node takes the first round
// that has its inputs, and in which inference can know the elements of those that decide its shapes.

#include "model/steps/rounds.h"

#include <algorithm>
#include <limits>
#include <ranges>

#include "model/lowering.h"
#include "model/node_parts.h"
#include "model/ops/control_flow.h"
#include "model/ops/coverage.h"
#include "model/ops/host.h"
#include "model/ops/operator.h"

namespace fusescope {
namespace {

Step::Kind stepKindOf(const Graph& graph, const Node& node) {
  if (ops::isControlFlow(node)) return Step::Kind::Control;
  const ops::Operator* op = ops::findOperator(node);
  if (!op || (!node.is("Constant") && ops::typeObstacle(*op, graph, node))) return Step::Kind::Foreign;
  return ops::runsOnHost(graph, node) ? Step::Kind::Host : Step::Kind::Kernels;
}

class Rounds {
 public:
  Rounds(GraphPtr graph, bool repeats) : m_graph(std::move(graph)), m_repeats(repeats) {
    for (const Value& value : m_graph->values) {
      const auto extents = value.type.extents();
      const std::int64_t limit = value.constant() ? ops::smallTensor : ops::smallList;
      // What a loop's body captures is the same in each turn. A branch, which has no inputs, cannot tell.
      const bool isSteady = value.constant() || (value.captured && !m_graph->inputs.empty());
      m_values.push_back({.isShort = extents && elementCount(*extents) <= limit, .fromData = !isSteady});
    }
  }

  void add(NodeId id) {
    const Node& node = m_graph->nodes[id];
    const Step::Kind kind = stepKindOf(*m_graph, node);
    const auto fromData = [&](ValueId input) { return m_values[input].fromData; };
    if (kind != Step::Kind::Kernels) {
      addAlone(id, kind);
    } else if (m_repeats && std::ranges::any_of(shapingInputsOf(node), fromData)) {
      // A Slice at the loop's counter, say. Left in a region, it would have all of that compiled again in each turn.
      addAlone(id, Step::Kind::Shifting);
    } else {
      addToRegion(id);
    }
  }

  std::vector<Step> steps() && {
    deferWidenings();
    std::vector<Step> steps;
    for (auto& [number, round] : m_rounds) {
      if (!round.region.empty()) steps.push_back({.graph = m_graph, .nodes = std::move(round.region)});
      steps.append_range(round.alone);
    }
    return steps;
  }

 private:
  struct Round {
    std::vector<NodeId> region;
    std::vector<Step> alone;
  };

  /// When a value is there, in rounds. What a graph is given is made in round 0, which has no region.
  struct Arrival {
    int made = 0;
    int usable = 1;  ///< by a region
    int known = 1;   ///< to inference, when it specializes a region
    bool isShort = false;
    bool fromData = false;  ///< as opposed to from shapes and constants alone
  };

  [[nodiscard]] std::vector<Arrival> arrivalsAt(const Node& node) const {
    std::vector<Arrival> arrivals;
    arrivals.reserve(node.inputs.size() + node.captures.size());
    for (const ValueId input : sourcesOf(node)) arrivals.push_back(m_values[input]);
    return arrivals;
  }

  [[nodiscard]] auto computedBy(const Node& node) const {
    return node.outputs |
           std::views::filter([this](ValueId id) { return id != none && !m_graph->values[id].constant(); });
  }

  /// Weights are widened in the first region that reads them, whose kernels may then read them as they are stored.
  void deferWidenings() {
    std::map<NodeId, int> roundOf;
    for (const auto& [number, round] : m_rounds) {
      for (const NodeId id : round.region) roundOf[id] = number;
      for (const Step& step : round.alone) roundOf[step.nodes[0]] = number;
    }
    for (const NodeId id : m_widenings | std::views::reverse) {
      const Value& result = m_graph->values[m_graph->nodes[id].outputs[0]];
      int first = std::numeric_limits<int>::max();
      for (const NodeId reader : result.consumers) {
        if (roundOf.contains(reader)) first = std::min(first, roundOf[reader]);
      }
      if (result.isOutput || !m_rounds.contains(first) || first <= roundOf[id]) continue;
      std::erase(m_rounds[roundOf[id]].region, id);
      std::vector<NodeId>& region = m_rounds[roundOf[id] = first].region;
      region.insert(std::ranges::lower_bound(region, id), id);
    }
  }

  /// Whether the node casts, dequantizes or transposes a matrix of weights.
  [[nodiscard]] bool widensWeights(const Node& node) const {
    const auto isWeight = [&](ValueId id) {
      const Value* value = id == none ? nullptr : &m_graph->values[id];
      return !value || value->constant() || std::ranges::binary_search(m_widenings, value->producer);
    };
    return (node.is("Cast") || node.is("DequantizeLinear") || node.is("Transpose")) &&
           std::ranges::all_of(node.inputs, isWeight) && node.outputs[0] != none &&
           m_graph->values[node.outputs[0]].type.shape.value_or(Shape()).size() > 1;
  }

  void addAlone(NodeId id, Step::Kind kind) {
    const Node& node = m_graph->nodes[id];
    int round = 0;
    for (const Arrival& input : arrivalsAt(node)) round = std::max(round, input.made);
    m_rounds[round].alone.push_back({.kind = kind, .graph = m_graph, .nodes = {id}});
    for (const ValueId output : computedBy(node))
      m_values[output] = {round, round + 1, round + 1, m_values[output].isShort, true};
  }

  void addToRegion(NodeId id) {
    const Node& node = m_graph->nodes[id];
    const std::vector<Arrival> inputs = arrivalsAt(node);
    int round = 1;
    for (const Arrival& input : inputs) round = std::max(round, input.usable);
    for (const ValueId input : shapingInputsOf(node)) round = std::max(round, m_values[input].known);
    m_rounds[round].region.push_back(id);
    if (widensWeights(node)) m_widenings.push_back(id);

    const bool ofShape = readsOnlyShape(node);
    const bool hasInputsKnown =
        std::ranges::all_of(inputs, [&](const Arrival& input) { return input.isShort && input.known <= round; });
    const bool fromData = !ofShape && std::ranges::any_of(inputs, &Arrival::fromData);
    const auto isShort = [&](ValueId output) {
      return m_values[output].isShort || ofShape || (node.is("Slice") && hasInputsKnown);
    };
    const bool isInferred =
        ofShape || (hasInputsKnown && !ops::isRandom(node) && std::ranges::all_of(computedBy(node), isShort));
    for (const ValueId output : computedBy(node))
      m_values[output] = {round, round, isInferred ? round : round + 1, isShort(output), fromData};
  }

  GraphPtr m_graph;
  bool m_repeats;
  std::vector<Arrival> m_values;
  std::map<int, Round> m_rounds;
  std::vector<NodeId> m_widenings;  ///< in order
};

}  // namespace

std::vector<ValueId> shapingInputsOf(const Node& node) {
  std::vector<ValueId> inputs;
  if (const ops::Operator* op = ops::findOperator(node)) {
    for (const std::size_t slot : op->shaping) {
      if (node.input(slot) != none) inputs.push_back(node.input(slot));
    }
  }
  return inputs;
}

std::vector<Step> groupIntoRounds(const GraphPtr& graph, bool repeats) {
  Rounds rounds(graph, repeats);
  for (const NodeId id : neededNodes(*graph)) rounds.add(id);
  return std::move(rounds).steps();
}

}  // namespace fusescope
