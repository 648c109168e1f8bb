#include "profiler/accuracy/strict_run.h"

#include <algorithm>
#include <ranges>

#include "model/interface_edits.h"
#include "model/onnx_file.h"
#include "optimizer/fusion/switches.h"
#include "profiler/value_names.h"

namespace fusescope {
namespace {

using OriginsByPath = std::map<NodePath, std::vector<NodePath>>;

/// By the paths that the nodes will have when the graph is read from a file.
void listOrigins(const Graph& graph, const NodePath& owner, OriginsByPath& origins) {
  for (int place = 0; const Node& node : graph.nodes) {
    NodePath path = owner;
    path.steps.push_back(place++);
    origins[path] = node.origins;
    path.steps.push_back(0);
    for (const GraphPtr& body : node.bodies()) {
      listOrigins(*body, path, origins);
      ++path.steps.back();
    }
  }
}

/// What is chosen for an original node is chosen for the written ones that do its work.
NodeChoices forWrittenNodes(const NodeChoices& choices, const OriginsByPath& origins) {
  std::map<NodePath, std::string> chosen;
  for (const auto& [what, node] : choices) chosen[node.path] = what;
  NodeChoices written;
  for (const auto& [path, originals] : origins) {
    const auto found = std::ranges::find_if(originals, [&](const NodePath& each) { return chosen.contains(each); });
    if (found != originals.end()) written.emplace(chosen.at(*found), NodeChoice{path});
  }
  return written;
}

/// Clusters round after each of their nodes, and cleaning up changes no arithmetic.
bool keepsEveryRounding(const FusionSwitch& fusion) {
  return fusion.kind == FusionSwitch::Kind::Clustering ||
         (fusion.kind == FusionSwitch::Kind::CleanUp && fusion.name != "casts");
}

Recipe strictRecipe(const Recipe& given, const OriginsByPath& origins) {
  Recipe strict{.threads = given.threads, .heavyKernels = given.heavyKernels, .running = given.running};
  for (const FusionSwitch& fusion : fusionSwitches()) {
    if (!keepsEveryRounding(fusion)) strict.fusionOff.emplace(fusion.name);
  }
  if (strict.running.backend == "onnxruntime") strict.running.backend = "cpu";  // that widens most 16-bit operators
  strict.running.pins = forWrittenNodes(given.running.pins, origins);
  strict.precisions.sparsity = given.precisions.sparsity;
  for (const auto layered : {&Precisions::math, &Precisions::sums}) {
    Layered& choice = (strict.precisions.*layered = given.precisions.*layered);
    choice.byNode = forWrittenNodes(choice.byNode, origins);
  }
  return strict;
}

/// The place among `all`, which are values of `graph`, of each that has one of these names.
std::vector<std::size_t> placesAmong(const Graph& graph, std::span<const ValueId> all,
                                     std::span<const std::string> names) {
  std::map<std::string_view, std::size_t> placeByName;
  for (std::size_t place = 0; const ValueId id : all) placeByName.emplace(graph.values[id].name, place++);
  std::vector<std::size_t> places;
  for (const std::string& name : names) {
    if (!placeByName.contains(name)) throw internalError("a strict run has lost the tensor '{}'", name);
    places.push_back(placeByName.at(name));
  }
  return places;
}

std::vector<Tensor> pickedFrom(std::span<const Tensor> tensors, const std::vector<std::size_t>& places) {
  std::vector<Tensor> picked;
  for (const std::size_t place : places) {
    if (place >= tensors.size()) throw badInput("a sample has {} tensors, and the model takes more", tensors.size());
    picked.push_back(tensors[place]);
  }
  return picked;
}

}  // namespace

StrictRun::StrictRun(Worker& worker, const Model& model, const Recipe& recipe, std::span<const std::string> tensors)
    : m_worker(worker), m_job{.file = m_folder / "model.onnx"} {
  const Model part = tensors.empty() ? model : cutAt(model, tensors);
  writeModel(part, m_job.file);
  m_written = readModel(m_job.file);
  listOrigins(*part.graph, {}, m_origins);
  m_recipe = strictRecipe(recipe, m_origins);

  const Graph& graph = *m_written.graph;
  m_inputs = placesAmong(*model.graph, model.graph->inputs, namesOfValues(graph, graph.inputs));
  m_results = placesAmong(graph, graph.outputs, tensors);
}

const Job& StrictRun::jobFor(std::span<const Tensor> inputs, const std::stop_token& stop) {
  std::vector<Tensor> needed = pickedFrom(inputs, m_inputs);
  if (m_job.plan && std::ranges::equal(m_job.inputs, needed, {}, &Tensor::extents, &Tensor::extents)) {
    m_job.inputs = std::move(needed);
  } else {
    m_job = makeJob(m_job.file, m_written, m_recipe, std::move(needed), stop);
  }
  return m_job;
}

std::vector<Tensor> StrictRun::run(std::span<const Tensor> inputs, const std::stop_token& stop) {
  try {
    const std::vector<Tensor> outputs = m_worker.run(jobFor(inputs, stop), {stop}).outputs;
    return m_results.empty() ? outputs : pickedFrom(outputs, m_results);
  } catch (const Error& error) {
    const auto origins = error.node() ? m_origins.find(*error.node()) : m_origins.end();
    const bool isKnown = origins != m_origins.end() && !origins->second.empty();
    throw Error(error.kind(), error.what(), isKnown ? std::optional(origins->second[0]) : std::nullopt);
  }
}

}  // namespace fusescope
