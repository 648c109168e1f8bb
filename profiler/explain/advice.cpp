#include "profiler/explain/advice.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <ranges>

#include "model/kernel/index.h"
#include "model/text.h"
#include "optimizer/fusion/obstacles.h"
#include "optimizer/fusion/switches.h"
#include "optimizer/node_choices.h"
#include "optimizer/precision/casts.h"
#include "optimizer/precision/choices.h"
#include "optimizer/rewrite/scope.h"
#include "optimizer/rewrite/subnormals.h"

namespace fusescope {
namespace {

/// Looks at one cluster at a time. Findings of the same title are merged.
class Adviser {
 public:
  Adviser(const Job& job, const Model& model, const Profile& profile, const Roofline& roofline,
          SubnormalCounts& subnormals)
      : m_job(job), m_model(model), m_plan(*profile.plan), m_roof(roofline.roof), m_subnormals(subnormals) {
    for (const Node& node : model.graph->nodes) {
      if (!node.origins.empty() && rewriting::isAnyOf(&node, rewriting::weightedSums))
        m_weightedSums.emplace(node.origins[0], &node);
    }
  }

  void examine(const Roofline::Point& point) {
    const Cluster& cluster = m_plan.clusters[point.cluster];
    findIdleLanes(cluster, point);
    findSubnormals(cluster, point);
    findSlowWeights(cluster, point);
    if (!findBlockedFusion(cluster, point) && !findCast(cluster, point)) findReorder(cluster, point);
  }

  std::vector<Finding> findings() && {
    return m_findings | std::views::values | std::views::as_rvalue | std::ranges::to<std::vector>();
  }

 private:
  void add(const Roofline::Point& point, double saving, const Finding& finding) {
    Finding& merged = m_findings.try_emplace(finding.title, finding).first->second;
    merged.saving += std::min(saving, point.milliseconds);
    if (merged.clusters.empty() || merged.clusters.back() != point.cluster) merged.clusters.push_back(point.cluster);
  }

  void findIdleLanes(const Cluster& cluster, const Roofline::Point& point) {
    if (cluster.idleMacs == 0 || point.isMemoryBound()) return;
    const std::int64_t lanes = m_job.plan->target.vectorLanes;
    const std::int64_t channels = cluster.oddChannels;
    const std::int64_t filled = kernel::roundUp(channels, lanes);
    const std::string fewer = filled > lanes ? formatted(", and {} would save the last vector", filled - lanes) : "";
    add(point, point.milliseconds * static_cast<double>(cluster.idleMacs) / static_cast<double>(cluster.executedMacs),
        {.kind = "lanes",
         .title = formatted("A width of {} leaves {} of {} lanes idle", channels, filled - channels, filled),
         .advice =
             formatted("A product's channels, or its last axis, are computed {} at a time. In the model's design, "
                       "{} would take no longer{}.",
                       lanes, filled, fewer)});
  }

  void findSubnormals(const Cluster& cluster, const Roofline::Point& point) {
    constexpr std::string_view rule = "subnormal-weights";
    if (!cluster.precision.starts_with("fp32") || cluster.precision.contains(',') ||
        (isOn(m_job.recipe, *findSwitch(rule)) && !isOffAt(m_job.recipe, rule, cluster.origins))) {
      return;
    }
    std::int64_t subnormals = 0;
    std::int64_t weights = 0;
    for (const NodePath& origin : weightedSumsIn(cluster)) {
      for (const ValueId id : m_weightedSums.at(origin)->inputs) {
        const Tensor* weight = id == none ? nullptr : m_model.graph->values[id].constant();
        if (!weight) continue;
        if (!m_subnormals.contains(id)) m_subnormals[id] = rewriting::subnormalsIn(*weight);
        subnormals += m_subnormals.at(id);
        weights += weight->size();
      }
    }
    if (subnormals == 0) return;
    // One lane slows its whole vector.
    const double normalShare = 1 - (static_cast<double>(subnormals) / static_cast<double>(weights));
    const double slowShare = 1 - std::pow(normalShare, m_job.plan->target.vectorLanes);
    const double slowdown = 1 + ((m_roof.subnormalSlowdown - 1) * slowShare);
    const std::string cost =
        m_roof.subnormalSlowdown < 1.1
            ? "cost nothing on this device, but many processors multiply them slowly"
            : formatted("take {:.1f}× as long to multiply on this device", m_roof.subnormalSlowdown);
    add(point, point.milliseconds * (1 - (1 / slowdown)),
        withRemedyOf(
            {.remedy = Obstacle::Remedy::SwitchOn, .rule = std::string(rule)},
            {.kind = "subnormals",
             .title = "Some weights are subnormal",
             .advice = formatted(
                 "Numbers under 1.2e-38 (denormals) {}. As 0 they change only results that are nearly as small.",
                 cost)}));
  }

  /// Only where reading them is most of the cluster's time, so that the precision is not given up for little.
  void findSlowWeights(const Cluster& cluster, const Roofline::Point& point) {
    const double floorInBytes = std::max(point.computeFloor, point.memoryFloor - (point.weightFloor * 3 / 4));
    const double saving = point.milliseconds * point.share() * (1 - (floorInBytes / point.memoryFloor));
    const std::vector<NodePath> nodes = weightedSumsIn(cluster);
    const auto isProduct = [&](const NodePath& node) {
      return rewriting::isAnyOf(m_weightedSums.at(node), "MatMul Gemm");
    };
    if (cluster.precision != "fp32" || saving < point.milliseconds / 4 || nodes.empty() ||
        !std::ranges::all_of(nodes, isProduct)) {
      return;
    }
    m_slowWeights->append_range(nodes);
    add(point, saving,
        {.kind = "weights",
         .title = "Reading weights sets the pace of matrix products",
         .advice = "Each weight is used for too few rows to pay for its way from memory. A larger batch would use it "
                   "more, and int8 weights are a quarter of the bytes, at some cost in accuracy.",
         .remedy = "Store these weights in int8",
         .apply = [model = m_model, all = m_slowWeights](Recipe recipe) {
           chooseFor(recipe.precisions.types.byNode, nameOf(Precision::Int8Weights), model, *all);
           return recipe;
         }});
  }

  /// Each edge that a change of the Recipe would fuse saves a trip out and back.
  bool findBlockedFusion(const Cluster& cluster, const Roofline::Point& point) {
    using enum Obstacle::Remedy;
    bool found = false;
    for (const Cluster::Input& input : cluster.inputs) {
      const Obstacle& obstacle = input.obstacle;
      const bool wouldNotPay =
          obstacle.remedy == Join && !isChosen(m_job.recipe.boundaries, "split", {&obstacle.node, 1});
      const bool copiesOutput = cluster.kind == Cluster::Kind::Reorder && !cluster.graphOutputs.empty();
      if (input.cluster == none || obstacle.remedy == None || wouldNotPay || copiesOutput) continue;
      const std::int64_t trip = 2 * byteSize(input.type, elementCount(input.extents));
      const double saving = cluster.kind == Cluster::Kind::Reorder
                                ? point.milliseconds
                                : 1e-6 * static_cast<double>(trip * cluster.repeats) / m_roof.bandwidthFor(trip);
      add(point, saving,
          withRemedyOf(obstacle,
                       {.kind = "fusion",
                        .title = "Not fused: " + obstacle.reason,
                        .advice = "A tensor goes out to memory and comes back, which one cluster would spare."}));
      found = true;
    }
    return found;
  }

  bool findCast(const Cluster& cluster, const Roofline::Point& point) {
    if (!castsIn(m_plan, cluster).areAlone) return false;
    add(point, point.milliseconds,
        {.kind = "cast",
         .title = "Casts run on their own",
         .advice =
             "These clusters only convert a tensor between two precisions. With the same precision on both sides, "
             "or for the model's input or output, they go away."});
    return true;
  }

  void findReorder(const Cluster& cluster, const Roofline::Point& point) {
    if (cluster.kind != Cluster::Kind::Reorder || cluster.movedWeightBytes > 0) return;
    const bool readsInput = std::ranges::contains(cluster.inputs, none, &Cluster::Input::cluster);
    if (readsInput && !cluster.graphOutputs.empty()) return;  // that is what the model is for
    const auto [title, advice] =
        readsInput ? std::pair("An input is reordered",
                               "It is copied into the order that its readers need. For convolutions, export the model "
                               "with the channels of its input last.")
        : !cluster.graphOutputs.empty()
            ? std::pair(
                  "An output is reordered",
                  "It is copied into the order that the model declares. After convolutions, export the model with "
                  "the channels of its output last.")
            : std::pair("Tensors are reordered between clusters",
                        "These clusters only move data, as the layer before them writes another order than the one "
                        "after them reads. Look for a Transpose, Concat or Pad that the model could do without.");
    add(point, point.milliseconds, {.kind = "reorder", .title = title, .advice = advice});
  }

  [[nodiscard]] std::vector<NodePath> weightedSumsIn(const Cluster& cluster) const {
    const auto isOne = [&](const NodePath& node) { return m_weightedSums.contains(node); };
    return cluster.origins | std::views::filter(isOne) | std::ranges::to<std::vector>();
  }

  [[nodiscard]] Finding withRemedyOf(const Obstacle& obstacle, Finding finding) const {
    finding.remedy = remedyText(obstacle);
    finding.apply = [model = m_model, obstacle](Recipe recipe) {
      return withRemedy(std::move(recipe), model, obstacle);
    };
    return finding;
  }

  const Job& m_job;
  const Model& m_model;
  const Plan& m_plan;
  const Roof& m_roof;
  SubnormalCounts& m_subnormals;
  std::map<NodePath, const Node*> m_weightedSums;  ///< of the original's main graph
  /// Shared with the one remedy for them all.
  std::shared_ptr<std::vector<NodePath>> m_slowWeights = std::make_shared<std::vector<NodePath>>();
  std::map<std::string, Finding> m_findings;
};

}  // namespace

std::vector<Finding> adviceOn(const Job& job, const Model& model, const Profile& profile, const Roofline& roofline,
                              SubnormalCounts& subnormals, const std::stop_token& stop) {
  Adviser adviser(job, model, profile, roofline, subnormals);
  for (const Roofline::Point& point : roofline.points) {
    throwIfCancelled(stop);
    adviser.examine(point);
  }
  std::vector<Finding> findings = std::move(adviser).findings();
  const double least = 0.002 * profile.clusterMilliseconds();
  std::erase_if(findings, [least](const Finding& each) { return each.saving < least && each.kind != "subnormals"; });
  std::ranges::stable_sort(findings, std::greater(), &Finding::saving);
  return findings;
}

}  // namespace fusescope
