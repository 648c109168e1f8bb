#include "app/cli/console.h"
#include "app/cli/loading.h"
#include "optimizer/node_choices.h"
#include "optimizer/option_values.h"
#include "profiler/worker.h"

namespace fusescope::cli {
namespace {

/// Those that do the work of the nodes in `--node`, or all.
std::vector<int> chosenClusters(const Arguments& arguments, const Loaded& loaded, const Plan& plan) {
  std::set<NodePath> nodes;
  for (const std::string& text : arguments.list("--node")) {
    if (text.empty()) throw badInput("--node needs a node's name or its path");
    for (const NodeChoice& node : findNodes(loaded.model, spelling::nodeChoiceFrom(text))) nodes.insert(node.path);
  }
  const auto isChosen = [&](const NodePath& node) { return nodes.contains(node); };
  std::vector<int> clusters;
  for (const auto& [place, cluster] : std::views::enumerate(plan.clusters)) {
    if (nodes.empty() || std::ranges::any_of(cluster.origins, isChosen)) clusters.push_back(static_cast<int>(place));
  }
  if (clusters.empty() && !nodes.empty())
    throw badInput("no cluster computes '{}': it was folded into a constant, or is not needed",
                   arguments.text("--node"));
  return clusters;
}

bool isWanted(const Arguments& arguments, const Listing& listing) {
  const std::string language = listing.language == "GLSL"      ? "glsl"
                               : listing.language == "LLVM IR" ? "llvm"
                                                               : "assembly";
  return arguments.text("--language", language) == language;
}

Json listCode(const Arguments& arguments) {
  if (arguments.recipe.running.backend == "onnxruntime")
    throw badInput("ONNX Runtime does not show its code; choose --backend cpu or vulkan");
  Worker worker;
  worker.start();
  const Loaded loaded = load(arguments);
  const Job job = planned(loaded, loaded.firstSample());
  const PlanPtr plan = settledPlan(worker, job);
  const std::vector<int> clusters = chosenClusters(arguments, loaded, *plan);

  Json entries = Json::array();
  for (const auto& [place, listings] : std::views::zip(clusters, worker.listings(job, clusters, terminalMonitor()))) {
    const Cluster& cluster = plan->clusters[place];
    const std::string title = formatted("Cluster {}: {}, {}", place + 1, cluster.summary, cluster.name);
    Json kernels = Json::array();
    for (const Listing& listing : listings) {
      if (!isWanted(arguments, listing)) continue;
      printHeading(formatted("{}; {}; {}", title, listing.language, listing.dispatch));
      for (const auto line : std::views::split(listing.text, '\n')) printLine(std::string_view(line));
      kernels.push_back({{"language", listing.language}, {"dispatch", listing.dispatch}, {"text", listing.text}});
    }
    if (kernels.empty()) {
      printHeading(title);
      printLine(listings.empty()
                    ? formatted("  It has no generated code ({}).", cluster.implementation)
                    : formatted("  Its code is {}, and not {}.", listings[0].language, arguments.text("--language")));
    }
    entries.push_back({{"cluster", place}, {"name", cluster.name}, {"summary", cluster.summary}, {"kernels", kernels}});
  }
  return {{"model", loaded.file.string()}, {"clusters", entries}};
}

}  // namespace

Command codeCommand() {
  return {"code",
          "Prints the clusters' code: GLSL and dispatch sizes, or LLVM IR and assembly.",
          {modelFlag,
           {"--node", "NODE", "Only the clusters of this node, or of this block (`/layer1/*`). It can be repeated."},
           {"--language", "NAME", "Only this one of them.", false, {"glsl", "llvm", "assembly"}}},
          listCode};
}

}  // namespace fusescope::cli
