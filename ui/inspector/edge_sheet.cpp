// Whether an edge is fused, why not, and how to change that.

#include <algorithm>
#include <set>

#include "optimizer/fusion/obstacles.h"
#include "optimizer/node_choices.h"
#include "optimizer/onnxruntime/traced_plan.h"
#include "ui/document/fusion_choices.h"
#include "ui/inspector/sheets.h"
#include "ui/style/icons.h"
#include "ui/widgets/controls.h"
#include "ui/widgets/strings.h"

namespace fusescope::ui {
namespace {

void writeRemedy(const Subject& subject, const Obstacle& obstacle) {
  if (obstacle.remedy == Obstacle::Remedy::None) return;
  Document& document = subject.workbench.document;
  subject.sheet.link(
      {.text = sentence(remedyText(obstacle)), .tone = Tone::Accent, .icon = iconOf("forward", Tone::Accent)},
      [&document, obstacle] {
        document.editRecipe("joining clusters", "Cannot join them",
                            [&](Recipe& recipe) { recipe = withRemedy(recipe, document.source(), obstacle); });
      });
}

void linkToCluster(const Subject& subject, int place) {
  const Planner& planner = subject.workbench.planner;
  const Cluster& cluster = planner.plan()->clusters[place];
  subject.linkTo(planner.diagram(), planner.diagram()->itemOfCluster(place),
                 {.text = shown(cluster.summary), .icon = iconOf("cluster"), .toolTip = shown(cluster.name)});
}

/// The place among the reader's inputs of what comes from one of `writers`, directly or else through a copy.
std::optional<int> inputFrom(const Plan& plan, int reader, const std::vector<int>& writers) {
  const auto isDirect = [&](const Cluster::Input& input) {
    return input.cluster != none && std::ranges::contains(writers, input.cluster);
  };
  const auto isCopied = [&](const Cluster::Input& input) {
    return input.cluster != none && plan.clusters[input.cluster].kind == Cluster::Kind::Reorder &&
           std::ranges::any_of(plan.clusters[input.cluster].inputs, isDirect);
  };
  const std::vector<Cluster::Input>& inputs = plan.clusters[reader].inputs;
  auto found = std::ranges::find_if(inputs, isDirect);
  if (found == inputs.end()) found = std::ranges::find_if(inputs, isCopied);
  return found == inputs.end() ? std::nullopt : std::optional(static_cast<int>(found - inputs.begin()));
}

/// Whether a rewrite has made one node of both ends of an edge of the original.
bool isRewrittenAway(const Edge& edge, const Plan& plan, int cluster) {
  if (edge.fromCluster != none || edge.from.size() != 1) return false;
  return std::ranges::any_of(plan.clusters[cluster].nodes, [&](NodeId id) {
    const std::vector<NodePath>& origins = plan.model.graph->nodes[id].origins;
    return std::ranges::contains(origins, edge.from[0]) &&
           std::ranges::any_of(edge.to, [&](const NodePath& node) { return std::ranges::contains(origins, node); });
  });
}

void writeFused(const Subject& subject, int cluster) {
  const Edge& edge = *subject.selection.edge;
  Document& document = subject.workbench.document;
  const Plan& plan = *subject.workbench.planner.plan();
  Sheet& sheet = subject.sheet;
  sheet.section("Fused, in");
  linkToCluster(subject, cluster);
  if (isRewrittenAway(edge, plan, cluster)) {
    sheet.note("A rewrite has done away with this tensor. Untick it below to bring it back.", Tone::Normal);
    writeFusionHere({sheet, subject.workbench, {.nodes = edge.to}});
  } else if (!edge.from.empty() && !ort::runsWhole(plan)) {
    sheet.buttons({makeButton("Split the cluster here", "small",
                              [&document, node = edge.from[0]] { setBoundary(document, node, "split"); })});
  }
}

/// Each of `crossings` is a cluster, and the place among its inputs of the edge's tensor.
void writeApart(const Subject& subject, const std::vector<std::pair<int, int>>& crossings) {
  const Plan& plan = *subject.workbench.planner.plan();
  Sheet& sheet = subject.sheet;
  sheet.section("Why not fused?");
  if (ort::runsWhole(plan)) {
    sheet.note("ONNX Runtime forms these clusters, and only the rewrites can change them.", Tone::Normal);
  } else {
    std::set<std::string> given;
    sheet.list(crossings.size(), [&](std::size_t place) {
      const Obstacle obstacle = obstacleAt(plan, crossings[place].first, crossings[place].second);
      if (!given.insert(obstacle.reason).second) return;
      sheet.note(sentence(obstacle.reason) + '.', Tone::Normal);
      writeRemedy(subject, obstacle);
    });
  }
  sheet.section("Written by");
  linkToCluster(subject, plan.clusters[crossings[0].first].inputs[crossings[0].second].cluster);
  sheet.section("Read by");
  sheet.list(crossings.size(), [&](std::size_t place) { linkToCluster(subject, crossings[place].first); });
}

void writeOwnChoice(const Subject& subject) {
  const std::vector<NodePath>& from = subject.selection.edge->from;
  Document& document = subject.workbench.document;
  const NodeChoices& chosen = subject.workbench.planner.job().recipe.boundaries;
  for (const auto& [kind, node] : withNodesLocated({.boundaries = chosen}, document.source()).boundaries) {
    if (!std::ranges::contains(from, node.path)) continue;
    subject.sheet.section("Your choice");
    subject.sheet.note(shown(formatted("You asked to {} here.", kind)), Tone::Normal);
    subject.sheet.buttons(
        {makeButton("Take that back", "small", [&document, node] { setBoundary(document, node.path, {}); })});
    return;
  }
}

}  // namespace

void writeEdge(const Subject& subject) {
  const Edge& edge = *subject.selection.edge;
  const Planner& planner = subject.workbench.planner;
  Sheet& sheet = subject.sheet;
  sheet.heading(iconOf("tensor", Tone::Accent), edge.type, edge.tensor);
  writeProbeButton(subject);
  if (!planner.plan()) {
    sheet.note(planner.placeholder());
    return;
  }

  const bool isOfThisPlan = edge.diagram == planner.diagram();
  const std::vector<int> writers =
      isOfThisPlan ? std::vector{edge.fromCluster}
                   : planner.clustersOf({edge.from | std::views::take(1) | std::ranges::to<std::vector>()});
  std::optional<int> fusedIn;
  std::vector<std::pair<int, int>> crossings;
  for (const int reader : isOfThisPlan ? edge.toClusters : planner.clustersOf({edge.to})) {
    if (std::ranges::contains(writers, reader)) {
      fusedIn = reader;
    } else if (const std::optional<int> input = inputFrom(*planner.plan(), reader, writers)) {
      crossings.emplace_back(reader, *input);
    }
  }
  if (fusedIn) writeFused(subject, *fusedIn);
  if (!crossings.empty()) writeApart(subject, crossings);
  if (!fusedIn && crossings.empty()) {
    sheet.section("Nothing to fuse");
    sheet.note("This is an input or an output of the model, or a value that is known before a run.", Tone::Normal);
  }
  writeOwnChoice(subject);
}

void writeRemedies(const Subject& subject, int cluster) {
  const Plan& plan = *subject.workbench.planner.plan();
  if (ort::runsWhole(plan)) return;
  std::set<std::string> offered;
  for (int reader = 0; reader < std::ssize(plan.clusters); ++reader) {
    for (int input = 0; input < std::ssize(plan.clusters[reader].inputs); ++input) {
      if (plan.clusters[reader].inputs[input].cluster != cluster) continue;
      const Obstacle obstacle = obstacleAt(plan, reader, input);
      if (offered.insert(remedyText(obstacle)).second) writeRemedy(subject, obstacle);
    }
  }
}

}  // namespace fusescope::ui
