#include "app/cli/console.h"
#include "app/cli/loading.h"
#include "model/units.h"
#include "profiler/shipping/library.h"

namespace fusescope::cli {
namespace {

void printLibrary(const BuiltLibrary& built, const std::string& folder) {
  Table table{"Profile", "Shapes", ">Arena", ">Error", ">Latency"};
  for (int number = 0; const BuiltLibrary::Profile& profile : built.profiles) {
    const Graph& graph = *profile.plan->model.graph;
    const std::string inputs = joined(graph.inputs, ", ", [&](ValueId id) { return graph.values[id].type.toString(); });
    table.add({std::to_string(number++), elided(profile.label.empty() ? inputs : profile.label, 60),
               formatBytes(static_cast<double>(profile.plan->activationBytes)),
               profile.error ? formatNumber(*profile.error) : "not run",
               profile.milliseconds ? formatMilliseconds(*profile.milliseconds) : "not run"});
  }
  table.print();
  printLine();
  printLine(built.describe(folder));
}

Json buildModel(const Arguments& arguments) {
  Worker worker;
  worker.start();
  const Loaded loaded = load(arguments);
  const std::string folder = arguments.text("--output");
  const BuiltLibrary built =
      buildLibrary(worker,
                   {loaded.file, loaded.model, loaded.recipe, loaded.samples, folder,
                    arguments.text("--name", libraryNameFor(loaded.file)), !arguments.has("--no-verify")},
                   terminalMonitor());
  for (const std::string& warning : built.warnings) log(Level::Warning, warning);
  printLibrary(built, folder);

  Json profiles = Json::array();
  for (const BuiltLibrary::Profile& profile : built.profiles) {
    profiles.push_back({{"sizes", profile.label}, {"activation_bytes", profile.plan->activationBytes}});
    if (profile.error) profiles.back().update({{"error", *profile.error}, {"latency_ms", *profile.milliseconds}});
  }
  return {{"model", loaded.file.string()},
          {"folder", folder},
          {"name", built.name},
          {"processor", built.processor},
          {"threads", built.profiles[0].plan->target.threads},
          {"weight_bytes", built.weightBytes},
          {"profiles", profiles}};
}

}  // namespace

Command buildCommand() {
  return {"build",
          "Compiles the model ahead of time into a C library, with its header, weights and an example.",
          {modelFlag,
           {"-o,--output", "DIR", "The folder to write.", true, {}, Flag::Writes::FolderPerModel},
           {"--name", "NAME", "Of the library and its functions; by default, after the model's file."},
           {"--no-verify", "", "Writes it without running the example."}},
          buildModel};
}

}  // namespace fusescope::cli
