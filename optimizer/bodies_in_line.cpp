// One flat graph of a model with control flow, for the views of its Plan. It is never run or written.

#include <numeric>
#include <ranges>

#include "model/steps/steps.h"
#include "optimizer/rewrite/compaction.h"
#include "optimizer/stepped_plan.h"

namespace fusescope {
namespace {

class BodyFlattener {
 public:
  BodyFlattener(const Graph& main, std::vector<StepPlaces>& places)
      : m_graph{.name = main.name, .values = main.values, .inputs = main.inputs, .outputs = main.outputs},
        m_places(places) {}

  GraphPtr flatten(const Routine& main) && {
    std::vector<ValueId> ids(m_graph.values.size());
    std::ranges::iota(ids, 0);
    addSteps(main, ids);
    m_graph.link();
    return std::make_shared<const Graph>(std::move(m_graph));
  }

 private:
  static std::vector<ValueId> mapped(std::vector<ValueId> values, const std::vector<ValueId>& ids) {
    rewriting::renumber(values, ids);
    return values;
  }

  void addSteps(const Routine& routine, const std::vector<ValueId>& ids) {
    for (const Step& step : routine.steps) {
      const std::vector<ValueId> inputs = mapped(step.inputs, ids);
      std::vector<ValueId> bodyResults;
      for (const Routine& body : step.bodies) bodyResults.append_range(addBody(step, body, inputs));

      StepPlaces& places = m_places[step.id];
      places.outputs = mapped(step.outputs, ids);
      for (const auto& [input, isShaping] : std::views::zip(inputs, step.shaping)) {
        if (!isShaping) places.dataInputs.push_back(input);
      }
      for (const NodeId id : step.nodes) {
        places.nodes.push_back(static_cast<NodeId>(m_graph.nodes.size()));
        Node& node = m_graph.nodes.emplace_back(routine.graph->nodes[id]);
        node.inputs = step.kind == Step::Kind::Foreign ? inputs : mapped(node.inputs, ids);
        node.inputs.append_range(bodyResults);
        node.outputs = mapped(node.outputs, ids);
        node.captures.clear();
        std::erase_if(node.attributes, [](const Attribute& a) { return std::holds_alternative<GraphPtr>(a.value); });
      }
    }
  }

  /// Returns the body's outputs. Its inputs are shown as what the first turn takes them from.
  std::vector<ValueId> addBody(const Step& step, const Routine& body, const std::vector<ValueId>& stepInputs) {
    const Graph& graph = *body.graph;
    std::vector<ValueId> ids(graph.values.size());
    std::ranges::iota(ids, static_cast<ValueId>(m_graph.values.size()));
    m_graph.values.append_range(graph.values);
    for (const Routine::Capture& capture : body.captures) ids[capture.value] = stepInputs[capture.place];
    const auto own = std::span(stepInputs).first(step.node().inputs.size());
    for (const auto& [inside, outside] :
         std::views::zip(graph.inputs | std::views::reverse, own | std::views::reverse)) {
      if (outside != none && !m_graph.values[outside].constant()) ids[inside] = outside;
    }
    addSteps(body, ids);
    return mapped(graph.outputs, ids);
  }

  Graph m_graph;
  std::vector<StepPlaces>& m_places;
};

}  // namespace

Model withBodiesInLine(const SteppedModel& model, std::vector<StepPlaces>& places) {
  places.resize(model.stepCount);
  Model flat = model.model;
  flat.graph = BodyFlattener(*model.main.graph, places).flatten(model.main);
  return flat;
}

}  // namespace fusescope
