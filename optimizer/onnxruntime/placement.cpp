#include "optimizer/onnxruntime/placement.h"

#include <algorithm>
#include <array>
#include <limits>
#include <list>
#include <map>
#include <ranges>

#include "optimizer/onnxruntime/fusions.h"

namespace fusescope::ort {
namespace {

constexpr int never = std::numeric_limits<int>::max();

/// A step's node in the optimized graph.
struct RanNode {
  const Graph* graph = nullptr;
  const Node* node = nullptr;
};

/// The optimized graph's nodes. It lists them in the order that they run, which tells apart those without a name.
class RanNodes {
 public:
  explicit RanNodes(const Graph& graph) { add(graph, {}); }

  /// `holder` names the node whose body it is in, as ONNX Runtime makes up names graph by graph.
  std::optional<RanNode> take(std::string_view holder, const Trace::Step& step) {
    for (const std::string_view name : {std::string_view(step.name), std::string_view()}) {
      std::list<RanNode>& nodes = m_nodes[{holder, name, step.op}];
      if (nodes.empty()) continue;
      const RanNode first = nodes.front();
      nodes.pop_front();
      return first;
    }
    return std::nullopt;
  }

 private:
  void add(const Graph& graph, std::string_view holder) {
    for (const Node& node : graph.nodes) {
      m_nodes[{holder, node.name, node.op}].push_back({&graph, &node});
      for (const GraphPtr& body : node.bodies()) add(*body, node.name);
    }
  }

  std::map<std::array<std::string_view, 3>, std::list<RanNode>> m_nodes;
};

/// First each step claims the sites that are surely its own, and then the sites in between are shared out.
class Placer {
 public:
  Placer(const Trace& trace, const FlatGraph& flat)
      : m_steps(trace.steps),
        m_flat(flat),
        m_result{std::vector<Placement::Step>(m_steps.size()), std::vector<int>(flat.sites.size(), none)},
        m_claims(m_steps.size()),
        m_isBounded(m_steps.size()) {}

  Placement run(const Graph* optimized) && {
    const auto all = std::views::iota(0, static_cast<int>(m_steps.size()));
    for (const int step : all) claimNamed(step, {m_steps[step].name});
    for (const int step : all) claimByClues(step);
    m_hasOptimized = optimized != nullptr;
    if (optimized) claimByResults(*optimized);
    for (const int step : all) claimCore(step);
    claimByStructure();
    findTurns();
    for (const int step : all) grow(step);
    shareOutTheRest();
    for (const int step : all) serveNeighbour(step);
    return std::move(m_result);
  }

 private:
  [[nodiscard]] const std::string& opOf(int site) const { return m_flat.sites[site].node().op; }
  [[nodiscard]] bool isFree(int site) const { return m_result.stepOfSite[site] == none; }
  [[nodiscard]] int chiefOf(int step) const { return m_result.steps[step].chief; }
  [[nodiscard]] int scopeOf(int step) const {
    return m_steps[step].parent == none ? none : chiefOf(m_steps[step].parent);
  }

  void claim(int step, int site, Evidence evidence = Evidence::Structure) {
    m_result.stepOfSite[site] = step;
    m_claims[step].push_back(site);
    if (chiefOf(step) != none) return;
    m_result.steps[step].chief = site;
    m_result.steps[step].evidence = evidence;
  }

  /// Of the free sites with a name, one in the step's own scope if there is one: a branch may have been inlined.
  [[nodiscard]] int freeSiteNamed(int step, const Clue& clue) const {
    const FlatGraph::Index& index = clue.isOutput ? m_flat.byOutput : m_flat.byName;
    const auto found = index.find(clue.name);
    if (found == index.end()) return none;
    int elsewhere = none;
    for (const int site : found->second) {
      if (!isFree(site)) continue;
      if (m_flat.sites[site].scope == scopeOf(step)) return site;
      if (elsewhere == none) elsewhere = site;
    }
    return elsewhere;
  }

  void claimNamed(int step, const Clue& clue) {
    const int site = freeSiteNamed(step, clue);
    if (site == none) return;
    const std::string& op = m_steps[step].op;
    if (op.contains(opOf(site)) || fusionOf(op) || (clue.isOutput && !isAuxiliary(op)))
      claim(step, site, Evidence::Name);
  }

  void claimByClues(int step) {
    if (chiefOf(step) != none) return;
    for (const Clue& clue : cluesIn(m_steps[step].name)) {
      if (chiefOf(step) == none) claimNamed(step, clue);
    }
  }

  void claimByResults(const Graph& optimized) {
    RanNodes nodes(optimized);
    std::map<const Node*, int> stepOfNode;
    for (int step = 0; step < std::ssize(m_steps); ++step) {
      const int parent = m_steps[step].parent;
      const auto ran = nodes.take(parent == none ? std::string_view() : m_steps[parent].name, m_steps[step]);
      if (!ran) continue;
      const auto [graph, node] = *ran;
      stepOfNode[node] = step;
      for (const ValueId input : node->inputs) {
        const NodeId producer = input == none ? none : graph->values[input].producer;
        const auto earlier = producer == none ? stepOfNode.end() : stepOfNode.find(&graph->nodes[producer]);
        if (earlier != stepOfNode.end()) m_result.steps[step].reads.push_back(earlier->second);
      }
      for (const ValueId output : node->outputs) {
        if (output != none) claimResult(step, graph->values[output].name);
      }
    }
  }

  /// A reorder gives a result its old name back, but the step before it did the work.
  void claimResult(int step, const std::string& name) {
    const int site = freeSiteNamed(step, {name, true});
    const std::vector<int>& reads = m_result.steps[step].reads;
    const bool onlyRestores =
        isAuxiliary(m_steps[step].op) && !reads.empty() && (site == none || opOf(site) != m_steps[step].op);
    if (site != none) claim(onlyRestores ? reads[0] : step, site, Evidence::Name);
    if (!onlyRestores && m_flat.byOutput.contains(name)) m_isBounded[step] = true;
  }

  /// A step may be named after its last node: a Conv after the Relu that follows its BatchNormalization.
  void claimCore(int step) {
    const Fusion* fusion = fusionOf(m_steps[step].op);
    if (!fusion || chiefOf(step) == none || opOf(chiefOf(step)) == m_steps[step].op) return;
    const auto isCore = [&](int site) { return std::ranges::contains(fusion->cores, opOf(site)); };
    if (std::ranges::any_of(m_claims[step], isCore)) return;

    constexpr std::size_t mostSearched = 32;
    std::vector<std::pair<int, int>> reached{{chiefOf(step), none}};  // each site, and the entry that led to it
    for (int at = 0; at < std::ssize(reached) && reached.size() < mostSearched; ++at) {
      if (isCore(reached[at].first)) {
        m_result.steps[step].chief = reached[at].first;
        for (int entry = at; entry > 0; entry = reached[entry].second) claim(step, reached[entry].first);
        return;
      }
      for (const int producer : m_flat.sites[reached[at].first].producers) {
        if (isFree(producer)) reached.emplace_back(producer, at);
      }
    }
  }

  /// For each site, the last step before it and the first step after it, of those with claims so far.
  void findTurns() {
    const auto count = static_cast<int>(m_flat.sites.size());
    m_lastBefore.assign(count, none);
    m_firstAfter.assign(count, never);
    for (int site = 0; site < count; ++site) {
      for (const int producer : m_flat.sites[site].producers) {
        m_lastBefore[site] = std::max({m_lastBefore[site], m_lastBefore[producer], m_result.stepOfSite[producer]});
      }
    }
    for (int site = count - 1; site >= 0; --site) {
      for (const int consumer : m_flat.sites[site].consumers) {
        const int own = isFree(consumer) ? never : m_result.stepOfSite[consumer];
        m_firstAfter[site] = std::min({m_firstAfter[site], m_firstAfter[consumer], own});
      }
    }
  }

  [[nodiscard]] bool fits(int step, int site) const {
    if (m_lastBefore[site] > step || m_firstAfter[site] < step) return false;
    const FlatGraph::Site& there = m_flat.sites[site];
    const ValueId output = there.node().outputs.empty() ? none : there.node().outputs[0];
    const auto extents = output == none ? std::nullopt : there.graph->values[output].type.extents();
    // Counts, as a provider may order the axes otherwise.
    return opOf(site) != m_steps[step].op || !extents || !m_steps[step].extents ||
           elementCount(*extents) == elementCount(*m_steps[step].extents);
  }

  [[nodiscard]] Fusion::Operators operatorsBehind(int step) const {
    const std::string_view op = m_steps[step].op;
    const Fusion* fusion = fusionOf(op);
    Fusion::Operators operators{op};
    if (fusion) operators.append_range(fusion->cores);
    for (const std::string_view prefix : {"QLinear", "Nhwc", "Fused"}) {
      if (op.starts_with(prefix)) operators.push_back(op.substr(prefix.size()));
    }
    if (mayBeFromExpansion(m_steps[step].name, op)) operators.append_range(expandedOperators());
    return operators;
  }

  /// Each step without a claim takes the first free node of its kind that can have run at its turn.
  void claimByStructure() {
    constexpr int mostTried = 256;
    findTurns();
    std::map<std::pair<int, std::string_view>, std::list<int>> candidates;
    for (int site = 0; site < std::ssize(m_flat.sites); ++site) {
      if (isFree(site) && !m_flat.sites[site].isConstant)
        candidates[{m_flat.sites[site].scope, opOf(site)}].push_back(site);
    }
    for (int step = 0; step < std::ssize(m_steps); ++step) {
      for (const std::string_view op : operatorsBehind(step)) {
        if (chiefOf(step) != none) break;
        std::list<int>& sites = candidates[{scopeOf(step), op}];
        const auto end = std::ranges::next(sites.begin(), mostTried, sites.end());
        const auto site = std::find_if(sites.begin(), end, [&](int each) { return fits(step, each); });
        if (site == end) continue;
        claim(step, *site);
        sites.erase(site);
      }
    }
  }

  /// TensorRT, Core ML and their like compile a part of the graph into one step, under a name of their own.
  [[nodiscard]] bool isPartition(int step) const {
    return chiefOf(step) == none && m_steps[step].provider != "CPU" && m_steps[step].op.contains('_');
  }

  void claimPartition(int step) {
    for (int site = 0; site < std::ssize(m_flat.sites); ++site) {
      const FlatGraph::Site& there = m_flat.sites[site];
      if (isFree(site) && !there.isConstant && there.scope == scopeOf(step) && m_lastBefore[site] < step)
        claim(step, site);
    }
  }

  [[nodiscard]] bool canFollow(int step, const Fusion& fusion, int site) const {
    const bool isSum = opOf(site) == "Add" && m_flat.sites[site].producers.size() > 1;
    return std::ranges::contains(fusion.after, opOf(site)) && m_lastBefore[site] <= step &&
           (!isSum || fusion.takesSums);
  }

  void grow(int step) {
    if (isPartition(step)) claimPartition(step);
    if (m_claims[step].empty()) return;
    const Fusion* fusion = fusionOf(m_steps[step].op);
    if (fusion && !fusion->keepsOperator && opOf(chiefOf(step)) == m_steps[step].op) fusion = nullptr;
    for (std::size_t next = 0; next < m_claims[step].size(); ++next) {  // NOLINT(modernize-loop-convert): it grows
      const FlatGraph::Site& site = m_flat.sites[m_claims[step][next]];
      for (const int producer : site.producers) {
        const bool belongs = m_isBounded[step] || (fusion && std::ranges::contains(fusion->before, opOf(producer)));
        if (belongs && isFree(producer) && !hasBodies(producer)) claim(step, producer);
      }
      for (const int consumer : site.consumers) {
        if (fusion && !m_isBounded[step] && isFree(consumer) && canFollow(step, *fusion, consumer))
          claim(step, consumer);
      }
    }
  }

  [[nodiscard]] bool hasBodies(int site) const { return !m_flat.sites[site].node().bodies().empty(); }

  /// What ONNX Runtime removed, or fused in a way that is not listed, goes with its first reader.
  void shareOutTheRest() {
    for (int site = static_cast<int>(m_flat.sites.size()) - 1; site >= 0; --site) {
      if (!isFree(site) || m_flat.sites[site].isConstant || hasBodies(site)) continue;
      int first = never;
      for (const int consumer : m_flat.sites[site].consumers) {
        if (!isFree(consumer)) first = std::min(first, m_result.stepOfSite[consumer]);
      }
      if (first != never) claim(first, site);
    }
  }

  [[nodiscard]] bool followsExpansion(int step) const {
    return step > 0 && mayBeFromExpansion(m_steps[step].name, m_steps[step].op) && chiefOf(step - 1) != none &&
           std::ranges::contains(expandedOperators(), opOf(chiefOf(step - 1)));
  }

  /// A step that only moves data, or does a part of one operator's work, is charged to the node that it serves.
  void serveNeighbour(int step) {
    const std::string& op = m_steps[step].op;
    if (chiefOf(step) != none) return;
    const bool isPart = mayBeFromExpansion(m_steps[step].name, op) && m_hasOptimized;
    if (!isAuxiliary(op) && !isPart && !followsExpansion(step)) return;
    const std::vector<int>& reads = m_result.steps[step].reads;
    const bool looksBack = op == "ReorderOutput" || op == "MemcpyToHost" || followsExpansion(step);
    int served = looksBack && !reads.empty() ? reads[0] : none;
    constexpr int farthest = 64;
    for (int other = step + 1; served == none && other < std::min<int>(step + farthest, m_steps.size()); ++other) {
      if (std::ranges::contains(m_result.steps[other].reads, step) && !m_claims[other].empty()) served = other;
    }
    if (served == none && !reads.empty()) served = reads[0];
    for (int distance = 1; served == none && distance < farthest; ++distance) {
      const int other = looksBack ? step - distance : step + distance;
      if (other >= 0 && other < std::ssize(m_steps) && !m_claims[other].empty()) served = other;
    }
    if (served == none || chiefOf(served) == none) return;
    m_result.steps[step].chief = chiefOf(served);
    m_result.steps[step].evidence = Evidence::Structure;
  }

  const std::vector<Trace::Step>& m_steps;
  const FlatGraph& m_flat;
  Placement m_result;
  std::vector<std::vector<int>> m_claims;  ///< each step's sites
  std::vector<bool> m_isBounded;  ///< a step's results are known, and so all that is free before them is its own
  std::vector<int> m_lastBefore;
  std::vector<int> m_firstAfter;
  bool m_hasOptimized = false;
};

}  // namespace

Placement place(const Trace& trace, const FlatGraph& flat, const Graph* optimized) {
  return Placer(trace, flat).run(optimized);
}

}  // namespace fusescope::ort
