#include "ui/document/prober.h"

#include "profiler/inputs.h"
#include "profiler/probe.h"
#include "ui/widgets/strings.h"

namespace fusescope::ui {
namespace {

constexpr std::size_t mostProbedTensors = 64;

std::vector<std::string> resultsLeaving(const Graph& graph, const std::vector<NodePath>& selected) {
  const auto isSelected = [&](NodeId id) {
    return std::ranges::binary_search(selected, graph.nodes[id].origins.front());
  };
  std::vector<std::string> names;
  for (NodeId id = 0; id < std::ssize(graph.nodes) && names.size() < mostProbedTensors; ++id) {
    // A Constant is drawn inside its reader, and so is selected with it.
    if (!isSelected(id) || (graph.nodes[id].is("Constant") && selected.size() > 1)) continue;
    for (const ValueId output : graph.nodes[id].outputs) {
      if (output == none) continue;
      const Value& value = graph.values[output];
      if (value.isOutput || value.consumers.empty() || !std::ranges::all_of(value.consumers, isSelected))
        names.push_back(value.name);
    }
  }
  return names;
}

/// Absent unless the name is an input's, for which nothing has to run.
std::optional<Tensor> inputCalled(const std::string& name, const Model& model, const Recipe& recipe,
                                  const std::vector<Tensor>& sample) {
  const Graph& graph = *model.graph;
  const auto found = std::ranges::find(graph.inputs, name, [&](ValueId id) { return graph.values[id].name; });
  if (found == graph.inputs.end()) return {};
  return (sample.empty() ? seededInputs(model, recipe.inputShapes) : sample).at(found - graph.inputs.begin());
}

}  // namespace

Prober::Prober(Document& document) : m_document(&document) {
  document.watch(m_running, "Running", "Cannot get the values");
  connect(&document, &Document::modelChanged, &m_running, &JobSlot::cancel);
}

std::vector<std::string> Prober::tensorsOf(const Selection& selection) const {
  if (selection == Selection() || !selection.pattern.empty()) return {};
  const Graph& graph = *m_document->model().graph;
  if (selection.edge) {
    const std::string name = selection.edge->tensor.toStdString();
    return std::ranges::contains(graph.values, name, &Value::name) ? std::vector{name} : std::vector<std::string>();
  }
  const Diagram::Item* item = selection.diagram ? &selection.diagram->items[selection.item] : nullptr;
  if (!item || item->value == none || item->node != none) {
    const auto isInABody = [](const NodePath& node) { return node.steps.size() > 1; };
    if (selection.nodes.empty() || !std::ranges::all_of(selection.nodes, isInABody))
      return resultsLeaving(graph, selection.nodes);
    return {"#" + selection.nodes.back().toString()};
  }
  const std::string& name = item->graph->values[item->value].name;
  const bool isOurs =
      item->graph == selection.diagram->graph.get() && std::ranges::contains(graph.values, name, &Value::name);
  return isOurs ? std::vector{name} : std::vector<std::string>();
}

std::vector<std::string> Prober::outputs() const {
  const Graph& graph = *m_document->model().graph;
  std::vector<std::string> names;
  names.reserve(graph.outputs.size());
  for (const ValueId id : graph.outputs) names.push_back(graph.values[id].name);
  return names;
}

void Prober::probe(const std::vector<std::string>& tensors) {
  emit m_document->noticed({});
  const Sample* sample = m_document->sample();
  const QString source = sample ? "on the sample " + shown(sample->name) : QString("on generated inputs");
  const auto work = [tensors, file = m_document->file(), original = m_document->source(), edited = m_document->model(),
                     recipe = m_document->recipeForRun(), inputs = m_document->inputs(),
                     &worker = m_document->worker()](const Monitor& monitor) {
    if (const auto input = tensors.size() == 1 ? inputCalled(tensors[0], edited, recipe, inputs) : std::nullopt) {
      return std::vector<NamedTensor>{{tensors[0], *input}};
    }
    const Probe run = makeProbe(file, original, recipe, tensors, inputs, monitor.stop);
    std::vector<NamedTensor> named;
    for (Tensor& tensor : worker.run(run.job, monitor).outputs)
      named.push_back({run.names.at(named.size()), std::move(tensor)});
    return named;
  };
  m_running.start(work, [this, source](const std::vector<NamedTensor>& named) { emit probed(named, source); });
}

}  // namespace fusescope::ui
