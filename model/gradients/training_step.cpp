// Reverse-mode differentiation: the nodes are visited last to first, and each hands the gradient of its result on to
// its inputs. So a layer's gradients lie side by side, and what they read can be freed as early as possible.

#include "model/gradients/training_step.h"

#include <algorithm>
#include <ranges>

#include "model/gradients/losses.h"
#include "model/gradients/rule.h"
#include "model/hierarchy/modules.h"
#include "model/inference.h"
#include "model/ops/operator.h"

namespace fusescope::gradients {
namespace {

/// Whether the input is a setting, such as a Resize's scales, to which no gradient flows.
bool isSettingAt(const Node& node, std::size_t slot) {
  if (const Rule* rule = findRule(node)) return slot >= rule->inputs;
  const ops::Operator* op = ops::findOperator(node);
  return op && std::ranges::contains(op->shaping, slot);
}

class Differentiation {
 public:
  explicit Differentiation(const Model& model)
      : m_model(model),
        m_graph(*model.graph),
        m_modules(modulesOf(m_graph)),
        m_nodesInModule(m_modules.all.size()),
        m_writer(model),
        m_facts(m_graph.values.size()) {
    for (auto&& [value, facts] : std::views::zip(m_graph.values, m_facts))
      facts.followsWeights = value.weight && isFloat(value.type.element);
    for (const int module : m_modules.ofNode) ++m_nodesInModule[module];
    for (const ValueId input : m_graph.inputs) m_facts[input].followsData = true;
    for (const Node& node : m_graph.nodes) followDependences(node);
  }

  Graph run(Loss loss) && {
    addLosses(loss);
    for (NodeId id = static_cast<NodeId>(m_graph.nodes.size()) - 1; id >= 0; --id) goBackThrough(id);
    for (const auto& [value, facts] : std::views::zip(m_graph.values, m_facts)) {
      if (!value.weight || facts.gradient == none) continue;
      m_writer.beginFor(m_graph.nodes[value.consumers.front()], "/gradients");
      m_writer.setPurpose(Purpose::FilterGradient);
      m_writer.addOutput(value.name + "_gradient", facts.gradient, value.type);
    }
    return std::move(m_writer).finish();
  }

 private:
  struct Facts {
    bool followsWeights = false;  ///< only such a value needs a gradient
    bool followsData = false;
    ValueId gradient = none;  ///< the sum of what its readers have handed back so far
  };

  void followDependences(const Node& node) {
    Facts facts;
    const auto read = [&](ValueId input, bool isSetting) {
      if (input == none) return;
      facts.followsWeights = facts.followsWeights || (m_facts[input].followsWeights && !isSetting);
      facts.followsData = facts.followsData || m_facts[input].followsData;
    };
    for (std::size_t slot = 0; slot < node.inputs.size(); ++slot) read(node.inputs[slot], isSettingAt(node, slot));
    for (const ValueId captured : node.captures) read(captured, false);
    for (const ValueId output : node.outputs) {
      if (output == none) continue;
      const ElementType element = m_graph.values[output].type.element;
      m_facts[output] = facts;
      m_facts[output].followsWeights = facts.followsWeights && (isFloat(element) || element == ElementType::Unknown);
    }
  }

  void handBack(ValueId value, ValueId gradient) {
    ValueId& sum = m_facts[value].gradient;
    sum = sum == none ? gradient : m_writer.add("Add", {sum, gradient});
  }

  void addLosses(Loss loss) {
    std::vector<ValueId> outputs = m_graph.outputs;
    std::erase_if(outputs, [&](ValueId id) { return !m_facts[id].followsWeights || m_graph.values[id].weight; });
    if (outputs.empty()) throw badInput("there is nothing to train: no float output depends on a float weight");
    ValueId total = none;
    for (const ValueId output : outputs) {
      const Value& value = m_graph.values[output];
      m_writer.beginFor(m_graph.nodes[value.producer], "/loss");
      const LossTerm term = addLoss(m_writer, loss, output, outputs.size() == 1 ? "target" : value.name + "_target");
      handBack(output, term.gradient);
      m_writer.setPurpose(Purpose::Loss);
      total = total == none ? term.value : m_writer.add("Add", {total, term.value});
    }
    m_writer.addOutput("loss", total, {ElementType::Float32, Shape()});
  }

  /// The gradients' blocks mirror the model's, with one more for the node itself where it shares its module.
  [[nodiscard]] std::string scopeFor(NodeId id) const {
    std::string path;
    for (int module = m_modules.ofNode[id]; module != Modules::top; module = m_modules.all[module].parent)
      path.insert(0, "/" + m_modules.all[module].title);
    const Node& node = m_graph.nodes[id];
    if (!path.empty() && m_nodesInModule[m_modules.ofNode[id]] == 1) return "/gradients" + path;
    const std::string own = node.name.substr(node.name.rfind('/') + 1);
    return formatted("/gradients{}/{}", path, own.empty() ? formatted("{}_{}", node.op, id) : own);
  }

  void goBackThrough(NodeId id) {
    const Node& node = m_graph.nodes[id];
    const auto hasGradient = [&](ValueId output) { return output != none && m_facts[output].gradient != none; };
    if (std::ranges::none_of(node.outputs, hasGradient)) return;
    m_writer.beginFor(node, scopeFor(id));
    const Rule* rule = findRule(node);
    if (!rule) throw m_writer.refusal(formatted("no gradient is defined for {}", node.op));
    if (std::ranges::any_of(node.outputs | std::views::drop(1), hasGradient))
      throw m_writer.refusal("only its first output has a gradient, and the loss depends on another");

    const ops::Call call(m_graph, node, m_model.opset());
    // The weights first: then the data's gradient is next to the work that goes on with it.
    for (std::size_t slot = node.inputs.size(); slot-- > 0;) {
      const ValueId input = node.inputs[slot];
      if (input == none || !m_facts[input].followsWeights) continue;
      if (slot >= rule->inputs) {
        if (!m_facts[input].followsData) continue;
        throw m_writer.refusal(formatted("it has no gradient for its input '{}'", m_graph.values[input].name));
      }
      m_writer.setPurpose(m_facts[input].followsData ? Purpose::DataGradient : Purpose::FilterGradient);
      handBack(input, rule->derive(m_writer, {call, slot, m_facts[node.outputs.front()].gradient}));
    }
  }

  const Model& m_model;
  const Graph& m_graph;
  Modules m_modules;
  std::vector<int> m_nodesInModule;
  Writer m_writer;
  std::vector<Facts> m_facts;  ///< of each of the model's values
};

}  // namespace

Model trainingStepOf(const Model& model, Loss loss) {
  requireValid(model);
  Model step = model;
  step.graph = std::make_shared<const Graph>(Differentiation(model).run(loss));
  return inferTypes(std::move(step));
}

}  // namespace fusescope::gradients
