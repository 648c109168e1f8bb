#include "app/cli/console.h"
#include "app/cli/loading.h"
#include "app/cli/reports.h"
#include "model/tensor_file.h"
#include "profiler/worker.h"

namespace fusescope::cli {
namespace {

/// Writes `output_N.pb`, and adds a row and an entry for each.
void writeOutputs(const Graph& graph, std::span<const Tensor> outputs, const std::filesystem::path& folder,
                  Table& table, Json& entries) {
  std::filesystem::create_directories(folder);
  for (std::size_t place = 0; place < outputs.size(); ++place) {
    const Tensor& tensor = outputs[place];
    const std::string& name = graph.values[graph.outputs.at(place)].name;
    const std::filesystem::path file = folder / formatted("output_{}.pb", place);
    writeTensorProto(tensor, name, file);
    table.add({elided(name, 48), formatted("{}{}", nameOf(tensor.type()), toString(tensor.extents())), file.string()});
    entries.push_back(
        {{"name", name}, {"type", nameOf(tensor.type())}, {"shape", tensor.extents()}, {"file", file.string()}});
  }
}

Json runModel(const Arguments& arguments) {
  Worker worker;
  worker.start();
  Loaded loaded = load(arguments);
  if (loaded.samples.empty()) loaded.samples.emplace_back();  // the worker makes up its inputs
  const std::filesystem::path folder = arguments.text("--outputs");

  Table table{"Output", "Type", "File"};
  Json outputs = Json::array();
  Job job;
  RunResult last;
  for (const Sample& sample : loaded.samples) {
    const auto extents = [](const Tensor& tensor) { return tensor.extents(); };
    if (!job.plan || !std::ranges::equal(job.inputs, sample.inputs, {}, extents, extents)) {
      job = planned(loaded, sample.inputs);
    }
    job.inputs = sample.inputs;
    last = worker.run(job, terminalMonitor());
    writeOutputs(*loaded.edited.graph, last.outputs, loaded.samples.size() > 1 ? folder / sample.name : folder, table,
                 outputs);
  }

  table.print();
  if (job.recipe.debugging.clusterTimes) {
    printClusters(*last.profile.plan, last.profile, last.profile.clusters.size());
    printLine("  These times are of one run without warm-up; `fusescope profile` gives steady ones.");
  }
  Json result = jsonOf(job, last.profile, loaded.model);
  result["outputs"] = std::move(outputs);
  return result;
}

}  // namespace

Command runModelCommand() {
  return {"run",
          "Runs the model and writes its outputs.",
          {modelFlag, {"--outputs", "DIR", "The folder for output_N.pb; several samples get a folder each.", true}},
          runModel};
}

}  // namespace fusescope::cli
