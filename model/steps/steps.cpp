#include "model/steps/steps.h"

#include <algorithm>
#include <set>

#include "model/inference.h"
#include "model/node_parts.h"
#include "model/ops/control_flow.h"
#include "model/steps/inlining.h"
#include "model/steps/rounds.h"

namespace fusescope {
namespace {

/// Exporters declare the sizes that they saw while tracing, even those that depend on the data.
GraphPtr withoutDeclaredSizes(Graph graph) {
  for (Value& value : graph.values) {
    if (value.declared && value.declared->shape) std::ranges::fill(*value.declared->shape, Dim());
  }
  for (Node& node : graph.nodes) {
    for (GraphPtr* body : allBodiesOf(node)) *body = withoutDeclaredSizes(**body);
  }
  return std::make_shared<const Graph>(std::move(graph));
}

/// Leaves out the problems that stop a run only if it comes to their node: a missing operator, or a conflict in a body.
Model withCertainProblems(Model model) {
  std::set<NodePath> alwaysRun;
  for (const Node& node : model.graph->nodes) alwaysRun.insert_range(node.origins);
  std::erase_if(model.problems, [&](const Problem& problem) {
    if (!problem.node || !problem.fromInference) return false;
    return problem.severity == Problem::Severity::Unsupported || !alwaysRun.contains(*problem.node);
  });
  return model;
}

/// Walks back from what decides shapes, through the arithmetic that inference will do, to the region's inputs.
void findShapingInputs(Step& region, const std::vector<int>& makers, int place) {
  const Graph& graph = *region.graph;
  std::vector<ValueId> pending;
  for (const NodeId id : region.nodes) pending.append_range(shapingInputsOf(graph.nodes[id]));
  std::set<ValueId> seen;
  while (!pending.empty()) {
    const ValueId id = pending.back();
    pending.pop_back();
    if (id == none || graph.values[id].constant() || !seen.insert(id).second || makers[id] != place) continue;
    const Node& producer = graph.nodes[graph.values[id].producer];
    if (!readsOnlyShape(producer)) pending.append_range(producer.inputs);
  }
  for (const ValueId input : region.inputs) region.shaping.push_back(seen.contains(input));
}

/// Says what each step takes, gives and lets go of.
class Wiring {
 public:
  explicit Wiring(Routine& routine)
      : m_graph(*routine.graph),
        m_steps(routine.steps),
        m_makers(m_graph.values.size(), none),
        m_lastUsers(m_graph.values.size(), none),
        m_given(m_graph.inputs.begin(), m_graph.inputs.end()) {}

  void run() {
    for (int place = 0; place < std::ssize(m_steps); ++place) findInputs(m_steps[place], place);
    for (const ValueId output : m_graph.outputs) {
      if (!isThere(output)) throw badInput("nothing computes the output '{}'", m_graph.values[output].name);
    }
    for (ValueId id = 0; id < std::ssize(m_graph.values); ++id) {
      const int maker = m_makers[id];
      const bool isOutput = m_graph.values[id].isOutput;
      if (maker == none) continue;
      if (m_steps[maker].isRegion()) {
        if (!isOutput && m_lastUsers[id] == none) continue;
        m_steps[maker].outputs.push_back(id);
      }
      if (!isOutput) m_steps[std::max(maker, m_lastUsers[id])].released.push_back(id);
    }
  }

 private:
  [[nodiscard]] bool isThere(ValueId id) const {
    const Value& value = m_graph.values[id];
    return m_makers[id] != none || value.constant() || value.captured || m_given.contains(id);
  }

  void findInputs(Step& step, int place) {
    const bool isRegion = step.isRegion();
    for (const NodeId id : step.nodes) {
      const Node& node = m_graph.nodes[id];
      std::vector<ValueId> sources = node.inputs;
      sources.append_range(node.captures);
      for (const ValueId source : sources) {
        if (source != none && !isThere(source))
          throw node.error(formatted("nothing before it computes its input '{}'", m_graph.values[source].name));
        const bool comesIn = source != none && m_makers[source] != place && !m_graph.values[source].constant();
        const bool isNew = comesIn && std::exchange(m_lastUsers[source], place) != place;
        if (isNew || !isRegion) step.inputs.push_back(source);
      }
      for (const ValueId output : node.outputs) {
        if (output != none && !m_graph.values[output].constant()) m_makers[output] = place;
      }
    }
    if (isRegion) {
      findShapingInputs(step, m_makers, place);
    } else {
      step.outputs = step.node().outputs;
    }
  }

  const Graph& m_graph;
  std::vector<Step>& m_steps;
  std::vector<int> m_makers;     ///< for each value, the place of the step that computes it
  std::vector<int> m_lastUsers;  ///< likewise, of the last other step that reads it
  std::set<ValueId> m_given;
};

Routine routineOf(const GraphPtr& graph, bool repeats, int& nextId) {
  Routine routine{.graph = graph, .steps = groupIntoRounds(graph, repeats)};
  Wiring(routine).run();
  for (Step& step : routine.steps) {
    const Node& node = step.node();
    for (const GraphPtr& body : step.kind == Step::Kind::Control ? ops::bodiesToRun(node) : std::vector<GraphPtr>()) {
      Routine& inner = step.bodies.emplace_back(routineOf(body, repeats || !node.is("If"), nextId));
      for (const auto& [inside, outside] : ops::bindingsOf(*graph, node, *body)) {
        const auto place = std::ranges::find(step.inputs, outside) - step.inputs.begin();
        inner.captures.push_back({inside, static_cast<std::size_t>(place)});
      }
    }
    step.id = nextId++;
  }
  return routine;
}

void listSteps(const Routine& routine, std::vector<const Step*>& steps) {
  for (const Step& step : routine.steps) {
    for (const Routine& body : step.bodies) listSteps(body, steps);
    steps.push_back(&step);
  }
}

}  // namespace

bool SteppedModel::isStatic() const {
  const Graph& graph = *model.graph;
  const auto suitsKernels = [&](ValueId id) {
    using enum ElementType;
    const TensorType& type = graph.values[id].type;
    return type.extents() && type.element != String && type.element != Complex64 && type.element != Complex128;
  };
  const auto isPlainRegion = [](const Step& step) {
    return step.kind == Step::Kind::Kernels && !std::ranges::contains(step.shaping, true);
  };
  return main.steps.size() <= 1 && std::ranges::all_of(main.steps, isPlainRegion) &&
         std::ranges::all_of(graph.inputs, suitsKernels) && std::ranges::all_of(graph.outputs, suitsKernels);
}

std::vector<const Step*> SteppedModel::allSteps() const {
  std::vector<const Step*> steps;
  listSteps(main, steps);
  return steps;
}

SteppedModel cutIntoSteps(const Model& model, const std::map<std::string, Extents>& inputExtents, bool allowForeign) {
  Model specialized = model;
  specialized.graph = withoutDeclaredSizes(*model.graph);
  specialized = specialize(specialized, inputExtents);
  specialized.graph = inlineCalls(specialized.graph);

  SteppedModel stepped{.model = withCertainProblems(specialized)};
  requireRunnable(stepped.model);
  stepped.main = routineOf(stepped.model.graph, false, stepped.stepCount);
  for (const Step* step : stepped.allSteps()) {
    if (step->kind != Step::Kind::Foreign || allowForeign) continue;
    const Error error = step->node().error("this operator is not supported");
    const auto problem = std::ranges::find(specialized.problems, error.node(), &Problem::node);
    throw problem == specialized.problems.end() ? error : Error(error.kind(), problem->message, error.node());
  }
  return stepped;
}

}  // namespace fusescope
