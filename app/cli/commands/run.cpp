#include <algorithm>
#include <ranges>
#include <set>

#include "app/cli/console.h"
#include "app/cli/explanation_report.h"
#include "app/cli/loading.h"
#include "app/cli/reports.h"
#include "app/cli/tensor_report.h"
#include "app/cli/tuning_report.h"
#include "model/value_file.h"
#include "profiler/probe.h"
#include "profiler/value_names.h"
#include "profiler/worker.h"

namespace fusescope::cli {
namespace {

/// The last sample's Plan serves again if the shapes are the same.
Probe prepared(const Arguments& arguments, const Loaded& loaded, const Sample& sample, Probe last) {
  if (arguments.has("--tensor")) {
    return makeProbe(loaded.file, loaded.model, loaded.recipe, arguments.list("--tensor"), sample.inputs);
  }
  const auto extents = [](const Tensor& tensor) { return tensor.extents(); };
  if (last.job.plan && std::ranges::equal(last.job.inputs, sample.inputs, {}, extents, extents)) {
    last.job.inputs = sample.inputs;
    return last;
  }
  const Graph& graph = *loaded.edited.graph;
  return {planned(loaded, sample.inputs), namesOfValues(graph, graph.outputs)};
}

void wrapOptionals(const Graph& graph, std::span<Tensor> outputs) {
  for (std::size_t place = 0; place < outputs.size(); ++place) {
    const Value& output = graph.values[graph.outputs.at(place)];
    outputs[place] = asDeclared(outputs[place], output.declared.value_or(output.type));
  }
}

/// From a profile of its own, as one run without warm-up says too little.
Json adviseOn(Worker& worker, const Job& job, const Loaded& loaded) {
  const Monitor monitor = terminalMonitor();
  const Explanation explanation = explain(worker, job, loaded.model, worker.profile(job, {}, monitor), {}, monitor);
  printExplanation(explanation, loaded.recipe);
  return jsonOf(explanation, loaded.recipe);
}

Json runModel(const Arguments& arguments) {
  Worker worker;
  worker.start();
  Loaded loaded = load(arguments);
  printNotes(loaded.samples);
  tuneFirstIfAsked(worker, loaded);
  if (loaded.samples.empty()) loaded.samples.emplace_back();  // the worker makes up its inputs

  TensorReport report(arguments.text("--format", "pb"), loaded.recipe.shaping.format);
  Probe probe;
  RunResult last;
  for (const Sample& sample : loaded.samples) {
    probe = prepared(arguments, loaded, sample, std::move(probe));
    last = worker.run(probe.job, terminalMonitor());
    if (!arguments.has("--tensor")) wrapOptionals(*loaded.edited.graph, last.outputs);
    const std::string part = loaded.samples.size() > 1 ? sample.name : "";
    std::filesystem::path folder = arguments.text("--outputs");
    if (!folder.empty() && !part.empty()) folder /= part;
    report.add(part, probe.names, last.outputs, folder);
  }

  report.print();
  const Job& job = probe.job;
  if (job.recipe.debugging.clusterTimes) {
    printClusters(*last.profile.plan, last.profile, last.profile.clusters.size());
    printTransfers(last.profile, last.profile.trace.transfers.size());
    printLine("  These times are of one run without warm-up; `fusescope profile` gives steady ones.");
  } else {
    std::set<std::string> emulations(std::from_range,
                                     last.profile.plan->clusters | std::views::transform(&Cluster::emulation));
    emulations.erase("");
    if (!emulations.empty()) printLine(formatted("  Emulated: {}.", joined(emulations, "; ", std::identity())));
  }
  Json result = jsonOf(job, last.profile, loaded.model);
  result["outputs"] = report.json();
  if (givesAdvice(job)) result.update(adviseOn(worker, job, loaded));
  return result;
}

}  // namespace

Command runModelCommand() {
  return {
      "run",
      "Runs the model, and shows and writes its outputs or any tensors inside it.",
      {modelFlag,
       {"--output,--outputs",
        "DIR",
        "The folder for output_N.pb; several samples get a folder each.",
        false,
        {},
        Flag::Writes::FolderPerModel},
       {"--format", "KIND", "What the files are; pb by default.", false, {"pb", "npy", "bin", "png"}},
       {"--tensor", "NAME", "Gives this tensor, or this node's results, in place of the outputs. It can be repeated."}},
      runModel};
}

}  // namespace fusescope::cli
