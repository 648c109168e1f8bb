#include "tests/support/large_graphs.h"

#include <algorithm>
#include <array>
#include <random>

#include "model/inference.h"

namespace fusescope::test {
namespace {

class Sketch {
 public:
  ValueId input(const std::string& name) {
    m_graph.inputs.push_back(value(name));
    return m_graph.inputs.back();
  }

  ValueId weight(const std::string& name) {
    const ValueId id = value(name);
    m_graph.values[id].weight = Tensor::ofFloats({8, 8}, std::vector<float>(64, 0.125F));
    return id;
  }

  /// Returns its first result; the others follow.
  ValueId node(std::string op, std::vector<ValueId> inputs, std::string name = {}, int results = 1) {
    Node node{.name = std::move(name), .op = std::move(op), .inputs = std::move(inputs)};
    node.origins = {{{static_cast<int>(m_graph.nodes.size())}}};
    for (int i = 0; i < results; ++i) node.outputs.push_back(value("t" + std::to_string(m_graph.values.size())));
    m_graph.nodes.push_back(std::move(node));
    return m_graph.nodes.back().outputs.front();
  }

  Model finish(std::vector<ValueId> outputs) && {
    m_graph.name = "sketch";
    m_graph.outputs = std::move(outputs);
    for (const auto* interface : {&m_graph.inputs, &m_graph.outputs}) {
      for (const ValueId id : *interface) m_graph.values[id].declared = m_graph.values[id].type;
    }
    m_graph.link();
    return inferTypes({.graph = std::make_shared<Graph>(std::move(m_graph)), .opsets = {{"", 18}}, .irVersion = 8});
  }

 private:
  ValueId value(std::string name) {
    m_graph.values.push_back({.name = std::move(name), .type = {ElementType::Float32, Shape{8, 8}}});
    return static_cast<ValueId>(m_graph.values.size()) - 1;
  }

  Graph m_graph;
};

}  // namespace

Model layeredModel(int nodes, bool isNamed) {
  Sketch sketch;
  ValueId x = sketch.input("x");
  const ValueId mask = sketch.input("mask");
  const ValueId w = sketch.weight("w");
  for (int layer = 0; layer < nodes / 20; ++layer) {
    const auto add = [&](const char* scope, const char* op, std::vector<ValueId> inputs) {
      return sketch.node(op, std::move(inputs), isNamed ? formatted("/layers.{}/{}/{}", layer, scope, op) : "");
    };
    const ValueId normal = add("attention/norm", "LayerNormalization", {x, w});
    const ValueId query = add("attention/query", "MatMul", {normal, w});
    const ValueId key = add("attention", "Transpose", {add("attention/key", "MatMul", {normal, w})});
    const ValueId value = add("attention/value", "MatMul", {normal, w});
    const ValueId scores = add("attention", "Div", {add("attention", "MatMul", {query, key}), w});
    const ValueId shares = add("attention", "Softmax", {add("attention", "Add", {scores, mask})});
    const ValueId mixed = add("attention/out", "MatMul", {add("attention", "MatMul", {shares, value}), w});
    x = add("first", "Add", {x, add("attention/out", "Add", {mixed, w})});
    const ValueId input = add("mlp/norm", "LayerNormalization", {x, w});
    const ValueId gate = add("mlp", "Tanh", {add("mlp/gate", "MatMul", {input, w})});
    const ValueId gated = add("mlp", "Mul", {gate, add("mlp/up", "MatMul", {input, w})});
    x = add("second", "Add", {x, add("mlp/down", "MatMul", {gated, w})});
  }
  return std::move(sketch).finish({x});
}

Model chainModel(int nodes) {
  Sketch sketch;
  ValueId x = sketch.input("x");
  for (int i = 0; i < nodes; ++i) x = sketch.node("Relu", {x});
  return std::move(sketch).finish({x});
}

Model fanOutModel(int nodes) {
  Sketch sketch;
  const ValueId shared = sketch.node("Tanh", {sketch.input("x")});
  std::vector<ValueId> branches(nodes - 2);
  for (ValueId& branch : branches) branch = sketch.node("Relu", {shared});
  const ValueId sum = sketch.node("Sum", branches);
  return std::move(sketch).finish({sum});
}

Model denseModel(int nodes, int span) {
  Sketch sketch;
  std::vector<ValueId> earlier{sketch.input("x")};
  for (int i = 1; i <= nodes; ++i) {
    earlier.push_back(sketch.node("Sum", earlier));
    if (i % span == 0) earlier = {earlier.back()};
  }
  return std::move(sketch).finish({earlier.back()});
}

Model tangledModel(std::uint64_t seed, int nodes) {
  constexpr std::array operators{"Sum", "Max", "Mean", "Min"};
  constexpr std::array scopes{"/a", "/b", "/layer.0", "/layer.1", "/a module with a rather long name"};
  std::mt19937_64 random(seed);
  const auto below = [&](std::size_t limit) { return random() % limit; };
  Sketch sketch;
  std::vector<ValueId> values;
  for (std::size_t i = 0, count = 1 + below(14); i < count; ++i) values.push_back(sketch.input(formatted("x{}", i)));
  const auto earlier = [&] {
    return values[values.size() - 1 - below(std::min(values.size(), below(8) == 0 ? values.size() : 4))];
  };

  const bool isNamed = below(3) > 0;
  std::string scope;
  for (int i = 0; i < nodes; ++i) {
    if (isNamed && below(5) == 0) {
      scope.clear();
      for (std::size_t depth = below(4); depth > 0; --depth) scope += scopes[below(scopes.size())];
    }
    std::vector<ValueId> inputs(below(20) == 0 ? 15 : 1 + below(3));
    std::ranges::generate(inputs, earlier);
    const int results = below(12) == 0 ? 3 : 1;
    const ValueId first = sketch.node(results > 1 ? "Several" : operators[below(operators.size())], inputs,
                                      isNamed ? scope + "/node" : "", results);
    for (int result = 0; result < results; ++result) values.push_back(first + result);
  }
  std::vector<ValueId> outputs(values.end() - static_cast<std::ptrdiff_t>(1 + below(std::min(nodes, 13))),
                               values.end());
  return std::move(sketch).finish(outputs);
}

}  // namespace fusescope::test
