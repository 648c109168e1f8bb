// The clusters of a stepped Plan, for people.

#include <algorithm>
#include <ranges>
#include <set>

#include "model/cost.h"
#include "model/units.h"
#include "optimizer/cluster_names.h"
#include "optimizer/stepped_plan.h"

namespace fusescope {
namespace {

class StepDescriber {
 public:
  explicit StepDescriber(Plan& plan)
      : m_plan(plan), m_graph(*plan.model.graph), m_writers(m_graph.values.size(), none) {
    plan.clusters.clear();
  }

  void add(const Step& step, const StepRecord& record) {
    const StepPlaces& places = m_plan.steps->places[step.id];
    const std::size_t first = m_plan.clusters.size();
    if (!record.region) {
      addWhole(step, places, record);
    } else if (record.region->plan) {
      addRegion(places, record);
    }
    for (Cluster& cluster : std::span(m_plan.clusters).subspan(first)) {
      cluster.repeats = record.runs;
      cluster.liveBytes += record.heldBytes;
      if (record.runs > 1) cluster.implementation += formatted(", run {}", counted(record.runs, "time"));
    }
  }

  void finish() {
    for (const auto& [place, output] : std::views::enumerate(m_graph.outputs)) {
      if (m_writers[output] != none) m_plan.clusters[m_writers[output]].graphOutputs.push_back(static_cast<int>(place));
    }
  }

 private:
  /// The one cluster of a step that is no region, or of a region that is not planned yet.
  void addWhole(const Step& step, const StepPlaces& places, const StepRecord& record) {
    const Node& node = step.node();
    Cluster cluster{.name = clusterNameOf(node), .summary = node.op, .nodes = places.nodes};
    explain(step, cluster);
    std::set<NodePath> origins;
    for (const NodeId id : places.nodes) {
      const Cost cost = costOf(m_graph, m_graph.nodes[id], m_plan.model.opset());
      origins.insert_range(m_graph.nodes[id].origins);
      cluster.weightBytes += cost.weightBytes;
    }
    cluster.origins.assign_range(origins);
    cluster.ownBytes = record.resultBytes;
    for (const auto& [id, result] : std::views::zip(places.outputs, record.results)) {
      if (id == none) continue;
      cluster.buffers.push_back({.name = m_graph.values[id].name,
                                 .type = result.type(),
                                 .extents = result.extents(),
                                 .bytes = result.byteSize()});
    }
    for (const ValueId id : places.outputs) {
      if (id != none) m_writers[id] = static_cast<int>(m_plan.clusters.size());
    }
    m_plan.weightBytes += cluster.weightBytes;
    m_plan.clusters.push_back(std::move(cluster));
  }

  static void explain(const Step& step, Cluster& cluster) {
    switch (step.kind) {
      case Step::Kind::Kernels:
        cluster.kind = Cluster::Kind::Pending;
        if (step.nodes.size() > 1) cluster.summary += formatted(" + {} more", step.nodes.size() - 1);
        cluster.implementation = "planned when it first runs";
        cluster.boundary = "its shapes depend on the data, so its clusters are known only after a run";
        break;
      case Step::Kind::Shifting:
        cluster.kind = Cluster::Kind::Host;
        cluster.implementation = "evaluated";
        cluster.boundary = "not fused: its shapes may change in each turn of the loop, so it is not compiled";
        break;
      case Step::Kind::Host:
        cluster.kind = Cluster::Kind::Host;
        cluster.implementation = "host operator";
        cluster.boundary = "not fused: it runs on the host, outside the generated kernels";
        break;
      case Step::Kind::Control:
        cluster.kind = Cluster::Kind::Host;
        cluster.implementation = "control flow";
        cluster.boundary = "not fused: it runs on the host, and the nodes inside it are timed apart";
        break;
      case Step::Kind::Foreign:
        cluster.kind = Cluster::Kind::Foreign;
        cluster.implementation = "ONNX Runtime, as a fallback";
        cluster.boundary = "not fused: Fusescope lacks this operator, so ONNX Runtime runs it";
        break;
    }
  }

  void addRegion(const StepPlaces& places, const StepRecord& record) {
    const Plan& region = *record.region->plan;
    const int first = static_cast<int>(m_plan.clusters.size());
    std::vector<ValueId> computed;
    for (const auto& [id, constant] : std::views::zip(places.outputs, record.region->region.constants)) {
      if (!constant) computed.push_back(id);
    }
    for (const auto& [place, own] : std::views::enumerate(region.clusters)) {
      Cluster& cluster = m_plan.clusters.emplace_back(own);
      for (NodeId& node : cluster.nodes) node = places.nodes[node];
      for (Cluster::Input& input : cluster.inputs) {
        if (input.cluster != none) {
          input.cluster += first;
        } else {
          locate(places.dataInputs[input.graphInput], input);
        }
      }
      for (const int output : std::exchange(cluster.graphOutputs, {})) {
        m_writers[computed[output]] = first + static_cast<int>(place);
        // To the region's planner, whatever leaves the region is a graph output.
        if (!m_graph.values[computed[output]].isOutput && cluster.boundary.ends_with("graph output"))
          cluster.boundary =
              formatted("not fused: a later step of the run needs '{}'", m_graph.values[computed[output]].name);
      }
      if (!record.macs.empty()) cluster.macs = record.macs[place];
    }
    m_plan.weightBytes += region.weightBytes;
  }

  void locate(ValueId value, Cluster::Input& input) const {
    const auto place = std::ranges::find(m_graph.inputs, value);
    input.cluster = m_writers[value];
    input.graphInput = place == m_graph.inputs.end() ? none : static_cast<int>(place - m_graph.inputs.begin());
  }

  Plan& m_plan;
  const Graph& m_graph;
  std::vector<int> m_writers;  ///< for each value that leaves a step, its cluster
};

}  // namespace

std::size_t StepRecord::clusterCount() const {
  if (runs == 0) return 0;
  if (!region) return 1;
  return region->plan ? region->plan->clusters.size() : 0;
}

void describeSteps(Plan& plan, std::span<const StepRecord> records) {
  plan.weightBytes = 0;
  StepDescriber describer(plan);
  std::int64_t arena = 0;  // the regions take turns with one
  std::int64_t held = 0;
  for (const auto& [step, record] : std::views::zip(plan.steps->model.allSteps(), records)) {
    if (record.runs > 0) describer.add(*step, record);
    arena = std::max(arena, record.regionBytes);
    held = std::max(held, record.heldBytes);
  }
  describer.finish();
  plan.activationBytes = arena + held;
}

}  // namespace fusescope
