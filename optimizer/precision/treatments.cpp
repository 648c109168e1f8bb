#include "optimizer/precision/treatments.h"

#include <algorithm>
#include <ranges>

#include "model/ops/call.h"
#include "model/ops/coverage.h"
#include "optimizer/precision/choices.h"
#include "optimizer/precision/index_arithmetic.h"
#include "optimizer/rewrite/scope.h"

namespace fusescope::retyping {
namespace {

using rewriting::isAnyOf;

/// Unknown for the precisions that are no type of floats.
ElementType typeOfPrecision(Precision precision) {
  for (const ElementType type : {ElementType::Float32, ElementType::Float16, ElementType::BFloat16}) {
    if (precisionOfType(type) == precision) return type;
  }
  return ElementType::Unknown;
}

class FloatChooser {
 public:
  FloatChooser(const GraphCopy& copy, const Policy& policy)
      : m_copy(copy), m_graph(copy.old()), m_policy(policy), m_isIndex(findIndexArithmetic(m_graph)) {}

  std::vector<Treatment> run() && {
    for (NodeId id = 0; id < std::ssize(m_graph.nodes); ++id) m_treatments.push_back(treatmentOf(id));
    spareMovers();
    return std::move(m_treatments);
  }

 private:
  [[nodiscard]] bool isData(ValueId id) const {
    return id != none && isFloat(m_graph.values[id].type.element) && !m_copy.constant(id);
  }

  [[nodiscard]] bool computesFloats(const Node& node) const {
    const auto isKnown = [&](ValueId id) { return id == none || m_copy.constant(id); };
    return ownFloatType(m_graph, node) != ElementType::Unknown && !isAnyOf(&node, "Shape Size") &&
           (node.function || node.bodies().empty()) && !std::ranges::all_of(node.outputs, isKnown);
  }

  /// The type that a value has, as far as its producer has been decided on.
  [[nodiscard]] ElementType typeNow(ValueId id) const {
    const Value& value = m_graph.values[id];
    const bool isRetyped = value.producer != none && m_treatments[value.producer].way == Treatment::Way::Floats;
    return isRetyped ? m_treatments[value.producer].type : value.type.element;
  }

  [[nodiscard]] bool readsOnly(const Node& node, ElementType type) const {
    auto data = node.inputs | std::views::filter([&](ValueId id) { return isData(id); });
    return !data.empty() && std::ranges::all_of(data, [&](ValueId id) { return typeNow(id) == type; });
  }

  [[nodiscard]] bool hasQuantizedWeights(const Node& node) const {
    const NodeId source =
        isMatrixOperator(node.op) && node.input(1) != none ? m_graph.values[node.inputs[1]].producer : none;
    return source != none && m_graph.nodes[source].is("DequantizeLinear");
  }

  /// Why the node keeps its own type whatever is wanted, if it does.
  [[nodiscard]] std::string_view obstacleOf(NodeId id, Precision wanted) const {
    const Node& node = m_graph.nodes[id];
    if (node.function) return "it calls a function, which has not been inlined";
    if (node.is("BitCast")) return "it works on the bits";
    if (!isRetypable(ownFloatType(m_graph, node))) return "it computes in float64";
    if (!ops::holdsOnlyNumbers(m_graph, node)) return "it works on more than tensors of numbers";
    if (wanted == Precision::Fp32) return {};
    if (m_isIndex[id]) return "it computes sizes or positions";
    const bool isQuantized =
        hasQuantizedWeights(node) || isAnyOf(&node, "DequantizeLinear DynamicQuantizeLinear QuantizeLinear");
    return isQuantized || node.op.starts_with("QLinear") ? "it is quantized already" : "";
  }

  Treatment treatmentOf(NodeId id) {
    const Node& node = m_graph.nodes[id];
    m_wishes.push_back(m_policy.rules.wishFor(node));
    if (!computesFloats(node)) return {};
    const Wish& wish = m_wishes.back();
    const ElementType own = ownFloatType(m_graph, node);
    const auto result = std::ranges::find_if(node.outputs, [](ValueId output) { return output != none; });
    Treatment treatment{.decision = PrecisionDecision{node.origins, m_graph.values[*result].name, wish.precision,
                                                      precisionOfType(own), wish.rule}};
    PrecisionDecision& decision = *treatment.decision;
    const ElementType type = typeOfPrecision(wish.precision);
    // A product takes its weights from behind such a view.
    if (type == ElementType::Unknown && node.is("Transpose") && m_copy.constant(node.input(0))) return {};
    if (wish.follows && type != ElementType::Unknown && !readsOnly(node, type)) decision.wanted = Precision::Own;
    if (decision.wanted == Precision::Own || type == own) return treatment;

    decision.remark = obstacleOf(id, wish.precision);
    if (hasQuantizedWeights(node) && wish.precision != Precision::Fp32) {
      const NodeId source = m_graph.values[node.inputs[0]].producer;
      const bool isWhole = source != none && m_graph.nodes[source].is("DequantizeLinear");
      decision.given = isWhole ? Precision::Int8 : Precision::Int8Weights;
    }
    if (decision.remark.empty() && type != ElementType::Unknown) moveTo(type, node, treatment, decision);
    return treatment;
  }

  void moveTo(ElementType type, const Node& node, Treatment& treatment, PrecisionDecision& decision) const {
    const std::optional<FloatPorts> ports = floatPortsOf(m_graph, node, m_policy.opset, type);
    if (!ports) {
      decision.remark = formatted("{} takes no {} at opset {}", node.op, nameOf(decision.wanted), m_policy.opset);
      return;
    }
    std::vector<const Tensor*> constants{node.is("ConstantOfShape") ? node.find<Tensor>("value") : nullptr};
    for (const auto [input, changes] : std::views::zip(node.inputs, ports->inputs))
      constants.push_back(changes ? m_copy.constant(input) : nullptr);
    for (const Tensor* constant : constants) {
      const auto trouble = constant ? troubleWith(*constant, type, constantUseOf(node)) : std::nullopt;
      if (!trouble) continue;
      decision.remark = trouble->remark;
      treatment.warns = true;
      if (trouble->isFatal) return;
    }
    treatment.way = Treatment::Way::Floats;
    treatment.type = type;
    treatment.ports = *ports;
    decision.given = decision.wanted;
  }

  /// A run of nodes that only move elements from one float32 node to another needs no pair of Casts round it.
  void spareMovers() {
    constexpr ElementType wide = ElementType::Float32;
    std::vector<NodeId> movers;
    std::vector<Treatment> asWished;
    for (NodeId id = 0; id < std::ssize(m_graph.nodes); ++id) {
      const Node& node = m_graph.nodes[id];
      Treatment& treatment = m_treatments[id];
      const auto isLarge = [&](ValueId input) {
        return m_copy.constant(input) && m_copy.constant(input)->size() > ops::smallTensor;
      };
      if (treatment.way != Treatment::Way::Floats || m_wishes[id].isPersonal || !ops::onlyMovesElements(node) ||
          ownFloatType(m_graph, node) != wide || !readsOnly(node, wide) || std::ranges::any_of(node.inputs, isLarge))
        continue;
      movers.push_back(id);
      asWished.push_back(treatment);
      treatment.way = Treatment::Way::Untouched;
    }
    for (const auto [id, wished] : std::views::zip(movers, asWished) | std::views::reverse) {
      const auto isWantedWide = [&](ValueId output) {
        return output != none && (m_graph.values[output].isOutput ||
                                  std::ranges::any_of(m_graph.values[output].consumers, [&](NodeId reader) {
                                    return m_treatments[reader].way == Treatment::Way::Untouched &&
                                           m_treatments[reader].decision;
                                  }));
      };
      Treatment& treatment = m_treatments[id];
      if (!std::ranges::any_of(m_graph.nodes[id].outputs, isWantedWide)) {
        treatment = wished;
      } else if (treatment.decision) {
        treatment.decision->given = Precision::Fp32;
        treatment.decision->remark = "it only moves what is fp32 before it and after it";
        treatment.warns = false;
      }
    }
  }

  const GraphCopy& m_copy;
  const Graph& m_graph;
  const Policy& m_policy;
  std::vector<bool> m_isIndex;
  std::vector<Wish> m_wishes;
  std::vector<Treatment> m_treatments;
};

}  // namespace

Treatments chooseTreatments(const GraphCopy& graph, const Policy& policy, bool isMain) {
  Treatments treatments{FloatChooser(graph, policy).run()};
  chooseQuantization(graph, policy, isMain, treatments);
  return treatments;
}

}  // namespace fusescope::retyping
