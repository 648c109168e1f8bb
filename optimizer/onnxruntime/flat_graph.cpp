#include "optimizer/onnxruntime/flat_graph.h"

#include <algorithm>
#include <numeric>

namespace fusescope::ort {
namespace {

struct FlatSource {
  int site = none;
  bool isConstant = false;
};

/// ONNX Runtime counts a graph's nodes in the file's order, but for the Constants.
std::vector<int> numbersOfNodes(const Graph& graph) {
  std::vector<NodeId> order(graph.nodes.size());
  std::ranges::iota(order, 0);
  std::ranges::stable_sort(order, {}, [&](NodeId id) -> const auto& { return graph.nodes[id].origins; });
  std::vector<int> numbers(order.size(), none);
  int next = 0;
  for (const NodeId id : order) {
    if (!graph.nodes[id].is("Constant")) numbers[id] = next++;
  }
  return numbers;
}

class Flattener {
 public:
  explicit Flattener(FlatGraph& flat) : m_flat(&flat) {}

  /// `arguments` is given for a function's body. Returns where each of the graph's values comes from.
  std::vector<FlatSource> add(const Graph& graph, int scope, const std::vector<FlatSource>* arguments = nullptr) {
    std::vector<FlatSource> sources(graph.values.size());
    for (std::size_t id = 0; id < sources.size(); ++id) sources[id].isConstant = graph.values[id].constant() != nullptr;
    for (std::size_t slot = 0; arguments && slot < std::min(arguments->size(), graph.inputs.size()); ++slot) {
      sources[graph.inputs[slot]] = (*arguments)[slot];
    }
    const std::vector<int> numbers = numbersOfNodes(graph);
    for (NodeId id = 0; id < std::ssize(graph.nodes); ++id) {
      const Node& node = graph.nodes[id];
      if (node.function) {
        addCall(graph, node, scope, sources);
        continue;
      }
      const int site = addSite({.graph = &graph, .id = id, .scope = scope}, sources);
      if (!node.name.empty()) m_flat->byName[node.name].push_back(site);
      if (node.name.empty() && !arguments) m_flat->byName[formatted("{}_{}", node.op, numbers[id])].push_back(site);
      for (const GraphPtr& body : node.bodies()) add(*body, site);
    }
    return sources;
  }

 private:
  void addCall(const Graph& graph, const Node& node, int scope, std::vector<FlatSource>& sources) {
    std::vector<FlatSource> arguments(node.inputs.size());
    std::ranges::transform(node.inputs, arguments.begin(),
                           [&](ValueId id) { return id == none ? FlatSource{.isConstant = true} : sources[id]; });
    const std::vector<FlatSource> inner = add(*node.function, scope, &arguments);
    for (std::size_t slot = 0; slot < std::min(node.outputs.size(), node.function->outputs.size()); ++slot) {
      const ValueId output = node.outputs[slot];
      if (output == none) continue;
      sources[output] = inner[node.function->outputs[slot]];
      if (sources[output].site != none) m_flat->byOutput[graph.values[output].name].push_back(sources[output].site);
    }
  }

  int addSite(FlatGraph::Site site, std::vector<FlatSource>& sources) {
    const auto self = static_cast<int>(m_flat->sites.size());
    const Node& node = site.node();
    bool readsOnlyConstants = node.bodies().empty();
    for (const auto* list : {&node.inputs, &node.captures}) {
      for (const ValueId input : *list) {
        if (input == none || sources[input].isConstant) continue;
        readsOnlyConstants = false;
        const int producer = sources[input].site;
        if (producer == none) continue;
        std::vector<int>& consumers = m_flat->sites[producer].consumers;
        if (!consumers.empty() && consumers.back() == self) continue;
        site.producers.push_back(producer);
        consumers.push_back(self);
      }
    }
    site.isConstant = true;
    for (const ValueId output : node.outputs) {
      if (output == none) continue;
      sources[output] = {self, readsOnlyConstants || sources[output].isConstant};
      site.isConstant &= sources[output].isConstant;
      m_flat->byOutput[site.graph->values[output].name].push_back(self);
    }
    m_flat->sites.push_back(std::move(site));
    return self;
  }

  FlatGraph* m_flat;
};

}  // namespace

FlatGraph::FlatGraph(const Graph& graph) { Flattener(*this).add(graph, none); }

}  // namespace fusescope::ort
