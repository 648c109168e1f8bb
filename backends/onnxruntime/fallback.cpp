#include "backends/onnxruntime/fallback.h"

#include <algorithm>
#include <map>

#include "backends/onnxruntime/session.h"

namespace fusescope {
namespace {

/// Without a shape, so that one session serves every size. Only the graph can tell what an empty container would hold.
TensorType typeToFeed(const Tensor& tensor, const TensorType& inferred) {
  TensorType type{.element = tensor.type() == ElementType::Unknown ? inferred.element : tensor.type()};
  for (const Tensor* inner = &tensor; inner && inner->container();) {
    type.containers.push_back(*inner->container());
    inner = inner->items().empty() ? nullptr : &inner->items().back();
  }
  if (inferred.containers.size() > type.containers.size()) type.containers = inferred.containers;
  return type;
}

/// One node as a model of its own.
class LoneNode {
 public:
  LoneNode(const Model& model, const Graph& graph, const Node& node, std::span<const Tensor> arguments)
      : m_source(&graph), m_arguments(arguments), m_model{.opsets = model.opsets, .irVersion = irVersion} {
    Node copy = node;
    copy.expansion = nullptr;
    // Captures come first, as only their names matter: the bodies read them by those.
    for (std::size_t i = 0; i < node.captures.size(); ++i) {
      copy.captures[i] = addSource(node.captures[i], node.inputs.size() + i, graph.values[node.captures[i]].name);
    }
    for (std::size_t i = 0; i < node.inputs.size(); ++i) {
      if (node.inputs[i] != none) copy.inputs[i] = addSource(node.inputs[i], i, formatted("input #{}", i));
    }
    for (std::size_t i = 0; i < node.outputs.size(); ++i) {
      if (node.outputs[i] != none) copy.outputs[i] = addResult(graph.values[node.outputs[i]], i);
    }
    m_graph.nodes.push_back(std::move(copy));
    m_graph.link();
    m_model.graph = std::make_shared<const Graph>(std::move(m_graph));

    if (node.bodies().empty()) {  // an opset that is too new for ONNX Runtime then matters only if it is this node's
      m_model.opsets = {{node.domain, model.opsets.contains(node.domain) ? model.opsets.at(node.domain) : 1}};
    } else {
      m_model.unparsed = model.unparsed;  // with the local functions
    }
  }

  [[nodiscard]] const Model& model() const { return m_model; }
  /// For each of the model's inputs, its place among the arguments.
  [[nodiscard]] const std::vector<std::size_t>& feeds() const { return m_feeds; }

 private:
  /// Has local functions and weights that are no inputs, and every ONNX Runtime that we load reads it.
  static constexpr int irVersion = 8;

  ValueId addSource(ValueId id, std::size_t argument, std::string name) {
    const auto [known, isNew] = m_ids.try_emplace(id, static_cast<ValueId>(m_graph.values.size()));
    if (!isNew) return known->second;
    const Value& source = m_source->values[id];
    Value& value = m_graph.values.emplace_back(std::move(name));
    if (source.weight) {  // so that it is packed once
      value.weight = source.weight;
      return known->second;
    }
    value.declared = value.type = typeToFeed(m_arguments[argument], source.type);
    // Only the file's own words give the type of a map's keys.
    if (std::ranges::contains(value.type.containers, Container::Map)) value.unparsed = source.unparsed;
    m_graph.inputs.push_back(known->second);
    m_feeds.push_back(argument);
    return known->second;
  }

  /// ONNX Runtime infers its type, but the library of a custom operator may leave that to the file.
  ValueId addResult(const Value& source, std::size_t slot) {
    Value& value = m_graph.values.emplace_back(formatted("output #{}", slot));
    if (source.declared && source.declared->containers.empty()) value.type.element = source.declared->element;
    return m_graph.outputs.emplace_back(static_cast<ValueId>(m_graph.values.size() - 1));
  }

  const Graph* m_source;
  std::span<const Tensor> m_arguments;
  Model m_model;
  Graph m_graph;
  std::map<ValueId, ValueId> m_ids;
  std::vector<std::size_t> m_feeds;
};

class NodeOnOnnxRuntime {
 public:
  NodeOnOnnxRuntime(const Model& model, const Graph& graph, const Node& node, OnnxRuntimeSession::Options options)
      : m_model(&model), m_graph(&graph), m_node(&node), m_options(std::move(options)) {}

  std::vector<Tensor> operator()(std::span<const Tensor> arguments) {
    try {
      if (!m_session) open(arguments);
      return run(arguments);
    } catch (const Error& error) {
      if (error.kind() != Error::Kind::BadInput || error.node()) throw;
      if (OnnxRuntimeSession::isAvailable()) throw m_node->error(error.what());
      throw m_node->error(formatted("this operator is left to ONNX Runtime, but {}", error.what()));
    }
  }

 private:
  void open(std::span<const Tensor> arguments) {
    const LoneNode lone(*m_model, *m_graph, *m_node, arguments);
    m_feeds = lone.feeds();
    m_session = std::make_shared<OnnxRuntimeSession>(lone.model(), m_options);
  }

  std::vector<Tensor> run(std::span<const Tensor> arguments) {
    std::vector<Tensor> inputs(m_feeds.size());
    std::ranges::transform(m_feeds, inputs.begin(), [&](std::size_t place) { return arguments[place]; });
    m_session->bind(inputs);
    m_session->run();
    std::vector<Tensor> given = m_session->outputs();
    std::vector<Tensor> results(m_node->outputs.size());
    for (std::size_t slot = 0, next = 0; slot < results.size(); ++slot) {
      if (m_node->outputs[slot] != none) results[slot] = std::move(given.at(next++));
    }
    return results;
  }

  const Model* m_model;
  const Graph* m_graph;
  const Node* m_node;
  OnnxRuntimeSession::Options m_options;
  std::vector<std::size_t> m_feeds;
  std::shared_ptr<OnnxRuntimeSession> m_session;  ///< shared only because a std::function can be copied
};

}  // namespace

ForeignNode onOnnxRuntime(const Model& model, const Graph& graph, const Node& node, const Running& running,
                          int threads) {
  return NodeOnOnnxRuntime(model, graph, node, {.threads = threads, .spins = false, .running = running});
}

}  // namespace fusescope
