#include "optimizer/precision/retyping.h"

#include <algorithm>
#include <ranges>

#include "model/format/versions.h"
#include "model/inference.h"
#include "optimizer/precision/choices.h"
#include "optimizer/precision/needed_opset.h"
#include "optimizer/precision/quantized_nodes.h"
#include "optimizer/rewrite/replacement.h"

namespace fusescope {
namespace retyping {
namespace {

/// Copies a model's graphs, with each node as its treatment says.
class Retyper {
 public:
  /// With `exact`, every node is first written by that policy, and the treated one is its twin.
  Retyper(const Model& model, const Policy& policy, const Policy* exact)
      : m_model(model), m_policy(policy), m_exact(exact), m_names(*model.graph) {}

  Retyped run(bool widensOutputs) && {
    GraphCopy copy(*m_model.graph, m_names);
    const Treatments treatments = chooseTreatments(copy, m_policy, true);
    for (const auto& [id, axis] : treatments.rangesWanted) {
      const std::string& name = m_result.rangesWanted.emplace_back(copy.old().values[id].name);
      if (axis) m_result.channelAxes[name] = *axis;
    }
    GraphCopy::Ids standIns = putMainNodes(copy, treatments);
    copy.giveOutputs(widensOutputs);
    Graph graph = std::move(copy).finish(standIns);
    for (const auto& [old, now] : std::views::zip(m_model.graph->values, standIns)) {
      if (now != none && isFloat(old.type.element) && old.type.containers.empty() && !old.constant())
        m_result.counterparts[old.name] = graph.values[now].name;
    }
    Model model = m_model;
    model.graph = std::make_shared<const Graph>(std::move(graph));
    format::allowUnlistedWeights(model);
    m_result.model = inferTypes(std::move(model));
    m_result.model.irVersion = std::max(m_result.model.irVersion, format::lowestIrVersion(m_result.model));
    return std::move(m_result);
  }

 private:
  /// Returns what stands for each old value.
  GraphCopy::Ids putMainNodes(GraphCopy& copy, const Treatments& treatments) {
    const Graph& old = copy.old();
    const Treatments exact = m_exact ? chooseTreatments(copy, *m_exact, true) : Treatments();
    GraphCopy::Ids standIns(old.values.size(), none);
    for (NodeId id = 0; id < std::ssize(old.nodes); ++id) {
      const Node& node = old.nodes[id];
      GraphCopy::Ids results = put(copy, m_exact ? *m_exact : m_policy, m_exact ? exact : treatments, id);
      for (const auto [output, now] : std::views::zip(node.outputs, results)) copy.give(output, now);
      const std::optional<PrecisionDecision>& decision = treatments.nodes[id].decision;
      const bool isNarrowed = decision ? decision->given > Precision::Fp32 : !node.function && !node.bodies().empty();
      if (m_exact && isNarrowed) results = put(copy, m_policy, treatments, id);
      if (m_exact && !isNarrowed) record(node, treatments.nodes[id]);
      for (const auto [output, now] : std::views::zip(node.outputs, results)) {
        if (output != none) standIns[output] = now;
      }
    }
    return standIns;
  }

  void record(const Node& node, const Treatment& treatment) {
    if (!treatment.decision) return;
    m_result.decisions.push_back(*treatment.decision);
    const bool stays = treatment.decision->given != treatment.decision->wanted;
    if (treatment.warns) {
      m_result.warnings.push_back(
          formatted("{}{}: {}", node.label(), stays ? " keeps its type" : "", treatment.decision->remark));
    }
  }

  GraphCopy::Ids put(GraphCopy& copy, const Policy& policy, const Treatments& treatments, NodeId id) {
    const Node& old = copy.old().nodes[id];
    const Treatment& treatment = treatments.nodes[id];
    copy.start(old);
    if (&policy == &m_policy) record(old, treatment);
    if (treatment.way >= Treatment::Way::Weights) return putQuantized(copy, policy, treatments, id, !m_exact);

    const bool isRetyped = treatment.way == Treatment::Way::Floats;
    Node node = old;
    for (auto&& [slot, input] : std::views::enumerate(node.inputs)) {
      const bool changes = isRetyped && treatment.ports.inputs[slot];
      input = changes ? copy.as(input, treatment.type, constantUseOf(old)) : untouchedInput(copy, old, input);
    }
    std::vector<ElementType> types;
    for (const auto [slot, output] : std::views::enumerate(node.outputs)) {
      const bool changes = isRetyped && treatment.ports.outputs[slot];
      types.push_back(changes          ? treatment.type
                      : output == none ? ElementType::Unknown
                                       : copy.old().values[output].type.element);
    }
    // A Cast that has nothing left to do goes. In float32 it stays, so that its result keeps its name.
    const bool isIdle = old.is("Cast") && types[0] != ElementType::Float32 && isRetypable(types[0]) &&
                        copy.value(node.inputs[0]).type.element == types[0];
    if (isIdle) return {node.inputs[0]};
    if (isRetyped) setResultType(node, treatment.type);
    putBodies(copy, policy, node);
    return copy.put(std::move(node), types);
  }

  static ValueId untouchedInput(GraphCopy& copy, const Node& node, ValueId old) {
    if (old == none) return none;
    const TensorType& type = copy.old().values[old].type;
    const bool takesAny = rewriting::isAnyOf(&node, "Cast Shape Size");
    return takesAny || !isRetypable(type.element) || !type.containers.empty() ? copy.native(old)
                                                                              : copy.as(old, type.element);
  }

  static void setResultType(Node& node, ElementType type) {
    if (node.is("Cast")) rewriting::setAttribute(node, "to", std::int64_t{std::to_underlying(type)});
    if (!node.is("ConstantOfShape")) return;
    const Tensor value = node.attribute("value", Tensor::ofFloats({1}, std::vector{0.0F}));
    rewriting::setAttribute(node, "value", convertedConstant(value, type, constantUseOf(node)));
  }

  /// A body's inputs and outputs keep their types.
  void putBodies(GraphCopy& outer, const Policy& policy, Node& node) {
    for (Attribute& attribute : node.attributes) {
      auto* body = std::get_if<GraphPtr>(&attribute.value);
      if (!body) continue;
      GraphCopy copy(**body, m_names, &outer);
      const Treatments treatments = chooseTreatments(copy, policy, false);
      for (NodeId id = 0; id < std::ssize(treatments.nodes); ++id) {
        const GraphCopy::Ids results = put(copy, policy, treatments, id);
        for (const auto [output, now] : std::views::zip(copy.old().nodes[id].outputs, results)) copy.give(output, now);
      }
      copy.giveOutputs(false);
      GraphCopy::Ids nothing;
      *body = std::make_shared<const Graph>(std::move(copy).finish(nothing));
    }
    node.captures = outer.capturesOf(node);
  }

  const Model& m_model;
  const Policy& m_policy;
  const Policy* m_exact;
  rewriting::Names m_names;
  Retyped m_result;
};

Recipe wideningRecipe() {
  Recipe recipe;
  recipe.precisions.types.all = nameOf(Precision::Fp32);
  return recipe;
}

}  // namespace
}  // namespace retyping

Retyped retype(const Model& rewritten, const Model& original, const Recipe& recipe, Feeding feeding) {
  const retyping::Rules rules(original, recipe);
  std::vector<std::string> warnings;
  const Model model = retyping::atNeededOpset(rewritten, rules, recipe.opset, warnings);
  const retyping::Policy policy{rules, recipe.precisions, model.opset(), recipe.target == "tensorrt"};

  const Recipe widening = retyping::wideningRecipe();
  const retyping::Rules wideRules(original, widening);
  const retyping::Policy exact{wideRules, widening.precisions, model.opset()};
  const bool isExact = feeding == Feeding::Exact;
  Retyped result = retyping::Retyper(model, policy, isExact ? &exact : nullptr).run(isExact);
  result.warnings.insert_range(result.warnings.begin(), warnings);
  return result;
}

Model widened(const Model& model) {
  const Recipe recipe = retyping::wideningRecipe();
  const retyping::Rules rules(model, recipe);
  const retyping::Policy policy{rules, recipe.precisions, model.opset()};
  return retyping::Retyper(model, policy, nullptr).run(true).model;
}

Recipe withoutPrecision(Recipe recipe) {
  recipe.precisions.types = Precisions().types;
  return recipe;
}

}  // namespace fusescope
