// Sum(a, b, c) and Add(Add(a, c), b) become Add(Add(a, b), c), with each Add right after the later of its operands, so
// that no more than two terms are alive at a time.
#include "optimizer/memory/portable.h"

#include <algorithm>
#include <ranges>
#include <set>

#include "model/sorting.h"
#include "optimizer/draft.h"
#include "optimizer/memory/ordering.h"
#include "optimizer/memory/strategies.h"

namespace fusescope::memory {
namespace {

class SumSplitter {
 public:
  explicit SumSplitter(Graph graph)
      : m_graph(std::move(graph)), m_after(m_graph.nodes.size()), m_isGone(m_graph.nodes.size()) {
    for (const Value& value : m_graph.values) m_names.insert(value.name);
  }

  Graph run() && {
    for (NodeId id = static_cast<NodeId>(m_graph.nodes.size()) - 1; id >= 0; --id) {
      if (!m_isGone[id] && isPlainSum(m_graph.nodes[id])) split(id);
    }
    std::vector<Node> nodes;
    for (auto&& [node, after, isGone] : std::views::zip(m_graph.nodes, m_after, m_isGone)) {
      if (!isGone) nodes.push_back(std::move(node));
      nodes.append_range(after | std::views::as_rvalue);
    }
    m_graph.nodes = std::move(nodes);
    sortNodes(m_graph);  // a term may be a sum that has moved
    return std::move(m_graph);
  }

 private:
  /// Narrow floats would round differently in another order, and a broadcast term would grow.
  [[nodiscard]] bool isPlainSum(const Node& node) const {
    if ((!node.is("Sum") && !node.is("Add")) || node.outputs.size() != 1) return false;
    const TensorType& result = m_graph.values[node.outputs[0]].type;
    if (!result.shape || (isFloat(result.element) && byteSize(result.element) < 4)) return false;
    return std::ranges::all_of(node.inputs,
                               [&](ValueId id) { return id != none && m_graph.values[id].type.shape == result.shape; });
  }

  /// Whether a term of `reader` is a sum that nothing else needs.
  [[nodiscard]] bool isInner(ValueId id, const Node& reader) const {
    const Value& value = m_graph.values[id];
    return value.producer != none && !value.isOutput && value.consumers.size() == 1 &&
           std::ranges::count(reader.inputs, id) == 1 && isPlainSum(m_graph.nodes[value.producer]);
  }

  void split(NodeId root) {
    std::vector<NodeId> tree{root};
    std::vector<ValueId> terms;
    std::vector<ValueId> spare;
    for (std::size_t next = 0; next < tree.size(); ++next) {
      const Node& node = m_graph.nodes[tree[next]];
      for (const ValueId input : node.inputs) {
        if (isInner(input, node)) tree.push_back(m_graph.values[input].producer);
        (isInner(input, node) ? spare : terms).push_back(input);
      }
    }
    const auto madeAt = [&](ValueId id) { return m_graph.values[id].producer; };
    std::ranges::stable_sort(terms, {}, madeAt);
    if (terms.size() < 3 || spare.size() > terms.size() - 2 || madeAt(terms[terms.size() - 3]) == none) return;

    const Node whole = m_graph.nodes[root];
    Node add{.op = "Add"};
    for (const NodeId id : tree) {
      add.origins.append_range(m_graph.nodes[id].origins);
      m_isGone[id] = true;
    }
    ValueId sum = terms[0];
    for (std::size_t place = 1; place < terms.size(); ++place) {
      const bool isLast = place + 1 == terms.size();
      add.role = isLast ? "last term" : formatted("{} {}", partialSumRole, place);
      add.name = isLast || whole.name.empty() ? whole.name : formatted("{}/partial_{}", whole.name, place);
      add.inputs = {sum, terms[place]};
      sum = isLast ? whole.outputs[0] : partialOf(whole.outputs[0], spare);
      add.outputs = {sum};
      m_after[std::max(madeAt(terms[place]), 0)].push_back(add);
    }
  }

  /// A value under a new name: one of the tree's own, while there are any.
  ValueId partialOf(ValueId result, std::vector<ValueId>& spare) {
    Value value{.type = m_graph.values[result].type};
    for (int number = 1; value.name.empty() || !m_names.insert(value.name).second; ++number)
      value.name = formatted("{}_partial_{}", m_graph.values[result].name, number);
    if (spare.empty()) spare.push_back(static_cast<ValueId>(m_graph.values.size()));
    const ValueId id = spare.back();
    spare.pop_back();
    m_graph.values.resize(std::max<std::size_t>(m_graph.values.size(), id + 1));
    m_graph.values[id] = std::move(value);
    return id;
  }

  Graph m_graph;
  std::vector<std::vector<Node>> m_after;  ///< each node
  std::vector<bool> m_isGone;
  std::set<std::string> m_names;
};

Graph reordered(Graph graph) {
  std::vector<Node> nodes;
  for (const Flow::Task& task : withLowestPeak(flowOf(graph)).tasks)
    nodes.push_back(std::move(graph.nodes[task.source]));
  graph.nodes = std::move(nodes);
  graph.link();
  return graph;
}

}  // namespace

Model withPortableSavings(Model model, const Recipe& recipe) {
  const Strategies strategies = strategiesOf(recipe);
  if (!strategies.reordersExports && strategies.splitSums == Reach::Never) return model;
  const auto arranged = [&](Graph graph) { return strategies.reordersExports ? reordered(std::move(graph)) : graph; };
  Graph best = arranged(*model.graph);
  if (strategies.splitSums != Reach::Never) {
    Graph split = arranged(SumSplitter(*model.graph).run());
    // A tree of Adds may need no more than that in a plain run, but our loop nests would take in all terms at once.
    const std::int64_t slack = strategies.splitSums == Reach::Wherever ? 1 : 0;
    if (flowOf(split).peak() < flowOf(best).peak() + slack) best = std::move(split);
  }
  model.graph = std::make_shared<const Graph>(std::move(best));
  return model;
}

}  // namespace fusescope::memory
