// Which nodes become integers, and how. With static scales, 8-bit tensors start at convolutions and products and run on
// through the nodes between them, so that a runtime need not go back to floats there.

#include <algorithm>
#include <ranges>

#include "optimizer/precision/treatments.h"
#include "optimizer/precision/weighted_node.h"
#include "optimizer/rewrite/scope.h"

namespace fusescope::retyping {
namespace {

using rewriting::isAnyOf;
using Way = Treatment::Way;

constexpr int firstWithChannelScales = 13;
constexpr int firstWithBlocks = 21;

/// Its result lies in its input's range, and keeps that scale.
bool keepsScale(const Node& node) {
  return isAnyOf(&node, "Flatten MaxPool Reshape Resize Squeeze Transpose Unsqueeze");
}
bool hasIntegerForm(const Node& node) {
  return keepsScale(node) || isAnyOf(&node, "Add AveragePool Clip Concat GlobalAveragePool LeakyRelu Mul Relu Sigmoid");
}

class QuantizationChooser {
 public:
  QuantizationChooser(const GraphCopy& copy, const Policy& policy, Treatments& treatments)
      : m_copy(copy), m_graph(copy.old()), m_policy(policy), m_nodes(treatments.nodes), m_ranges(treatments.ranges) {}

  void run() {
    for (NodeId id = 0; id < std::ssize(m_nodes); ++id) {
      std::optional<PrecisionDecision>& decision = m_nodes[id].decision;
      if (!decision || !decision->remark.empty()) continue;
      const Precision wanted = decision->wanted;
      if (wanted != Precision::Int8 && wanted != Precision::Int8Weights && wanted != Precision::Int4Weights) continue;
      m_nodes[id].way = wayOf(m_graph.nodes[id], wanted, decision->remark);
    }
    for (NodeId id = static_cast<NodeId>(m_nodes.size()) - 1; id >= 0; --id) settleResult(id);
    for (NodeId id = 0; id < std::ssize(m_nodes); ++id) conclude(id);
  }

  [[nodiscard]] std::map<ValueId, std::optional<int>> rangesUsed() const {
    std::map<ValueId, std::optional<int>> values;
    for (const auto& [node, treatment] : std::views::zip(m_graph.nodes, m_nodes)) {
      const bool isCalibrated =
          treatment.way == Way::Static || (treatment.way == Way::Dynamic && m_policy.choices.scales != "dynamic");
      if (!isCalibrated) continue;
      for (const ValueId input : treatment.isFolded ? std::vector<ValueId>() : activationsOf(node)) {
        std::optional<int>& axis = values[input];
        if (!weightsOf(m_copy, node).empty()) axis = node.op.starts_with("Conv") ? 1 : -1;
      }
      if (treatment.quantizesResult) values.try_emplace(node.outputs[0]);
    }
    return values;
  }

 private:
  [[nodiscard]] std::vector<ValueId> activationsOf(const Node& node) const { return activationInputs(m_copy, node); }

  [[nodiscard]] bool hasRanges(const Node& node) const {
    return std::ranges::all_of(activationsOf(node), [&](ValueId id) { return m_ranges[id].has_value(); });
  }

  /// A result that only a Relu or a Clip reads is rounded after that, and so has no range of its own.
  [[nodiscard]] bool hasResultRange(const Node& node) const {
    const std::vector<NodeId>& readers = m_graph.values[node.outputs[0]].consumers;
    const Node* next = readers.size() == 1 ? &m_graph.nodes[readers[0]] : nullptr;
    return m_ranges[node.outputs[0]] || (isAnyOf(next, "Clip Relu") && m_ranges[next->outputs[0]]);
  }

  [[nodiscard]] bool isFromStatic(ValueId id) const {
    const NodeId producer = m_graph.values[id].producer;
    return producer != none && m_nodes[producer].way == Way::Static;
  }

  /// A Relu or Clip that a runtime folds into the rounding of the node before it.
  [[nodiscard]] bool isFolded(const Node& node) const {
    if (!isAnyOf(&node, "Clip Relu") || !isFromStatic(node.inputs[0])) return false;
    const Value& input = m_graph.values[node.inputs[0]];
    const auto isSettled = [&](ValueId id) { return id == none || m_copy.constant(id); };
    return input.consumers.size() == 1 && !input.isOutput && !isAnyOf(&m_graph.nodes[input.producer], "Clip Relu") &&
           !keepsScale(m_graph.nodes[input.producer]) &&
           std::ranges::all_of(node.inputs | std::views::drop(1), isSettled);
  }

  Way wayOf(const Node& node, Precision wanted, std::string& remark) {
    if (m_policy.opset < firstWithChannelScales) {
      remark = formatted("quantizing needs opset {}", firstWithChannelScales);
      return Way::Untouched;
    }
    if (looksUpTable(m_copy, node)) return Way::Table;
    const std::vector<NodeWeights> weights = weightsOf(m_copy, node);
    if (!weights.empty()) return wanted == Precision::Int8 ? wayOfWeighted(node, weights[0], remark) : Way::Weights;
    if (wanted != Precision::Int8) {
      remark = "it has no weights to quantize";
      return Way::Untouched;
    }
    const bool isAllStatic = m_policy.isSymmetric || m_policy.choices.scales == "static";
    if (node.is("MatMul") && isAllStatic && activationsOf(node).size() == 2 && hasRanges(node)) return Way::Static;
    if (hasIntegerForm(node)) return wayBetweenProducts(node, remark);
    remark = isMatrixOperator(node.op) ? "it has no constant weights" : formatted("{} has no int8 form", node.op);
    return Way::Untouched;
  }

  Way wayOfWeighted(const Node& node, const NodeWeights& weights, std::string& remark) const {
    const std::string_view scales = m_policy.isSymmetric ? "static" : std::string_view(m_policy.choices.scales);
    const bool isProduct = isPlainProduct(node) && (node.is("Conv") || weights.extents.size() == 2);
    if (!isProduct && !(node.is("ConvTranspose") && scales == "static")) {
      remark = formatted("runtimes have no integer form of this {}", node.op);
      return Way::Weights;
    }
    const bool wantsStatic =
        scales == "static" || (scales == "auto" && (node.is("Conv") || isFromStatic(node.inputs[0])));
    if (wantsStatic && hasRanges(node) && !m_copy.constant(node.inputs[0])) return Way::Static;
    if (isProduct && !m_policy.isSymmetric) {
      if (wantsStatic) remark = "its input has no calibrated range, so the scale is found in each run";
      return Way::Dynamic;
    }
    remark = "its input has no calibrated range";
    return Way::Weights;
  }

  Way wayBetweenProducts(const Node& node, std::string& remark) {
    const std::vector<ValueId> inputs = activationsOf(node);
    const bool isWhole = node.outputs.size() == 1 && node.outputs[0] != none &&
                         (keepsScale(node) || node.is("Clip") ? !inputs.empty() : inputs.size() == node.inputs.size());
    if (!isWhole || std::ranges::none_of(inputs, [&](ValueId id) { return isFromStatic(id); })) {
      remark = "what it reads is not int8";
      return Way::Untouched;
    }
    if (const std::optional<ValueRange>& kept = m_ranges[inputs[0]]; kept && keepsScale(node)) {
      std::optional<ValueRange>& own = m_ranges[node.outputs[0]];
      own = {kept->least, kept->most, own ? own->means : ""};
    }
    if ((isFolded(node) || hasRanges(node)) && hasResultRange(node)) return Way::Static;
    remark = "it has no calibrated range";
    return Way::Untouched;
  }

  /// Readers are settled by now. A node between products whose readers all want floats is better off with floats.
  void settleResult(NodeId id) {
    Treatment& treatment = m_nodes[id];
    if (treatment.way != Way::Static || !treatment.decision) return;
    const Node& node = m_graph.nodes[id];
    const Value& result = m_graph.values[node.outputs[0]];
    const auto isStatic = [&](NodeId reader) { return m_nodes[reader].way == Way::Static; };
    const bool hasStaticReader = std::ranges::any_of(result.consumers, isStatic);
    const bool isHandedOn = hasStaticReader && isFolded(m_graph.nodes[result.consumers[0]]);
    // Runtimes have no convolution that takes bytes and gives floats, though they have such a product.
    const Node& source = isFolded(node) ? m_graph.nodes[m_graph.values[node.inputs[0]].producer] : node;
    const bool wantsBytes = hasStaticReader || (source.is("Conv") && !m_policy.isSymmetric);
    treatment.quantizesResult = wantsBytes && !isHandedOn && !result.isOutput && m_ranges[node.outputs[0]];
    treatment.isFolded = isFolded(node);
    if (isMatrixOperator(node.op) || treatment.quantizesResult || isHandedOn) return;
    treatment.way = Way::Untouched;
    treatment.decision->remark = "what reads it wants floats";
  }

  void conclude(NodeId id) {
    Treatment& treatment = m_nodes[id];
    if (treatment.way < Way::Weights || !treatment.decision) return;
    PrecisionDecision& decision = *treatment.decision;
    const bool isWeightsAlone = treatment.way == Way::Weights || decision.wanted != Precision::Int8;
    decision.given = isWeightsAlone ? Precision::Int8Weights : Precision::Int8;
    if (decision.wanted != Precision::Int4Weights) return;
    const auto isDeep = [&](const NodeWeights& weights) {
      return 2 * weights.extents[weights.depthAxis] > m_policy.choices.blockSize;
    };
    if (treatment.way == Way::Table) {
      decision.remark = "Gather takes no int4";
    } else if (m_policy.opset < firstWithBlocks) {
      decision.remark = formatted("int4 needs opset {}", firstWithBlocks);
    } else if (!std::ranges::all_of(weightsOf(m_copy, m_graph.nodes[id]), isDeep)) {
      decision.remark = "its sums are too short for blocks";
    } else {
      decision.given = Precision::Int4Weights;
    }
  }

  const GraphCopy& m_copy;
  const Graph& m_graph;
  const Policy& m_policy;
  std::vector<Treatment>& m_nodes;
  std::vector<std::optional<ValueRange>>& m_ranges;
};

}  // namespace

std::vector<ValueId> activationInputs(const GraphCopy& graph, const Node& node) {
  const bool readsOne = keepsScale(node) || node.is("Clip") || !weightsOf(graph, node).empty();
  std::vector<ValueId> inputs;
  for (const ValueId id : node.inputs | std::views::take(readsOne ? 1 : node.inputs.size())) {
    if (id != none && isFloat(graph.old().values[id].type.element) && !graph.constant(id)) inputs.push_back(id);
  }
  return inputs;
}

void chooseQuantization(const GraphCopy& graph, const Policy& policy, bool isMain, Treatments& treatments) {
  const std::vector<Value>& values = graph.old().values;
  treatments.ranges.resize(values.size());
  if (isMain) {
    Treatments calibrated{treatments.nodes, std::vector<std::optional<ValueRange>>(values.size(), ValueRange())};
    QuantizationChooser trial(graph, policy, calibrated);
    trial.run();
    treatments.rangesWanted = trial.rangesUsed();
    // What stays in floats even with every range does so for that reason, and not for the range that it then lacks.
    for (auto&& [treatment, tried] : std::views::zip(treatments.nodes, calibrated.nodes)) {
      if (tried.way == Way::Untouched) treatment.decision = tried.decision;
    }
    const auto& known = policy.choices.calibration.ranges;
    for (auto&& [value, range] : std::views::zip(values, treatments.ranges)) {
      if (const auto found = known.find(value.name); found != known.end()) range = found->second;
    }
  }
  QuantizationChooser(graph, policy, treatments).run();
}

}  // namespace fusescope::retyping
