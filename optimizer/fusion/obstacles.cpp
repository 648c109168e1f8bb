#include "optimizer/fusion/obstacles.h"

#include <algorithm>
#include <map>
#include <ranges>
#include <set>

#include "optimizer/fusion/switches.h"
#include "optimizer/node_choices.h"
#include "optimizer/renames.h"
#include "optimizer/rewrite/rewrite.h"

namespace fusescope {
namespace {

/// Why a cluster of this kind shares no kernel with another, if it does not.
std::optional<std::string> reasonApart(const Cluster& cluster) {
  using enum Cluster::Kind;
  if (cluster.kind == Host) return formatted("'{}' runs on the host, outside the generated kernels", cluster.name);
  if (cluster.kind == Foreign)
    return formatted("'{}' runs on ONNX Runtime, which chooses its own kernels", cluster.name);
  if (cluster.kind == Pending) return formatted("the shapes of '{}' are known only after a run", cluster.name);
  return std::nullopt;
}

/// The graph's other outputs.
Recipe withoutOutputsOf(Recipe recipe, const Model& original, const NodePath& node) {
  const Model model = rewrite(original, recipe).model;
  std::vector<std::string> kept;
  for (const ValueId id : model.graph->outputs) {
    const Value& output = model.graph->values[id];
    if (output.producer != none && std::ranges::contains(model.graph->nodes[output.producer].origins, node)) continue;
    kept.push_back(nameBeforeRenames(recipe.edits, output.name));
  }
  const auto isGone = [&](const std::string& name) {
    return !std::ranges::contains(kept, name) &&
           !std::ranges::contains(original.graph->inputs, name,
                                  [&](ValueId input) { return original.graph->values[input].name; });
  };
  if (kept.empty()) return recipe;
  std::erase_if(recipe.edits.renames, [&](const auto& rename) { return isGone(rename.first); });
  recipe.edits.outNodes = kept;
  return recipe;
}

}  // namespace

void blameIdleRewrites(const Rewritten& rewritten, std::vector<Cluster>& clusters) {
  std::vector<Decision> idle = rewritten.forgone;
  std::ranges::copy_if(rewritten.decisions, std::back_inserter(idle), &Decision::isSwitchedOff);
  if (idle.empty()) return;
  std::map<NodePath, int> clusterOf;
  for (const auto& [id, cluster] : std::views::enumerate(clusters)) {
    for (const NodePath& origin : cluster.origins) clusterOf.emplace(origin, id);
  }
  for (const Decision& decision : idle) {
    std::set<int> touched;
    for (const NodePath& node : decision.nodes) {
      if (clusterOf.contains(node)) touched.insert(clusterOf[node]);
    }
    for (const int reader : touched) {
      for (Cluster::Input& edge : clusters[reader].inputs) {
        if (!touched.contains(edge.cluster)) continue;
        edge.obstacle = {formatted("'{}' would take in both ends, and is switched off", decision.rule),
                         Obstacle::Remedy::SwitchOn, decision.rule,
                         decision.isSwitchedOff ? decision.nodes.front() : NodePath()};
      }
    }
  }
}

Obstacle obstacleAt(const Plan& plan, int cluster, int input) {
  const Cluster& reader = plan.clusters.at(cluster);
  const Cluster::Input& edge = reader.inputs.at(input);
  if (edge.cluster == none) return {"it is an input of the graph"};
  const Cluster& writer = plan.clusters.at(edge.cluster);
  for (const Cluster* each : {&writer, &reader}) {
    if (auto reason = reasonApart(*each)) return {std::move(*reason)};
  }
  // The planner noted what stopped it at the first reader, which may be another.
  const auto readsIt = [&](const Cluster& each) {
    return std::ranges::contains(each.inputs, edge.cluster, &Cluster::Input::cluster);
  };
  const auto isBlamed = [&](const Cluster& each) {
    return &each != &reader && readsIt(each) && edge.obstacle.reason.contains(formatted("'{}'", each.name));
  };
  if (edge.obstacle.remedy == Obstacle::Remedy::None && std::ranges::any_of(plan.clusters, isBlamed)) {
    return {formatted("more than one cluster reads the result of '{}'", writer.name)};
  }
  if (!edge.obstacle.reason.empty()) return edge.obstacle;
  if (!writer.graphOutputs.empty()) return {formatted("the result of '{}' is also a graph output", writer.name)};
  return {formatted("'{}' needs the result of '{}' in memory", reader.name, writer.name)};
}

std::string remedyText(const Obstacle& obstacle) {
  switch (obstacle.remedy) {
    case Obstacle::Remedy::SwitchOn:
      return formatted("Switch on '{}'{}", obstacle.rule, obstacle.node.steps.empty() ? "" : " here");
    case Obstacle::Remedy::Join: return "Join the clusters here";
    case Obstacle::Remedy::GenerateKernels: return "Generate kernels in the place of oneDNN's";
    case Obstacle::Remedy::DropOutput: return "Leave this output out of the model";
    case Obstacle::Remedy::None: break;
  }
  return {};
}

Recipe withRemedy(Recipe recipe, const Model& original, const Obstacle& obstacle) {
  switch (obstacle.remedy) {
    case Obstacle::Remedy::SwitchOn:
      if (!obstacle.node.steps.empty())
        return withOccurrences(std::move(recipe), original, obstacle.rule, {&obstacle.node, 1}, true);
      return withSwitches(std::move(recipe), std::array<std::string_view, 1>{obstacle.rule}, true);
    case Obstacle::Remedy::Join: {
      const bool wasSplit = isChosen(withNodesLocated(recipe, original).boundaries, "split", {&obstacle.node, 1});
      return withBoundary(std::move(recipe), original, obstacle.node, wasSplit ? "" : "join");
    }
    case Obstacle::Remedy::GenerateKernels: recipe.heavyKernels = HeavyKernels::Generated; break;
    case Obstacle::Remedy::DropOutput: return withoutOutputsOf(std::move(recipe), original, obstacle.node);
    case Obstacle::Remedy::None: break;
  }
  return recipe;
}

}  // namespace fusescope
