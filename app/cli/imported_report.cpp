#include "app/cli/imported_report.h"

#include "app/cli/console.h"
#include "app/cli/reports.h"
#include "model/units.h"

namespace fusescope::cli {

ImportedProfile loadImportedProfile(const Arguments& arguments, const Loaded& loaded) {
  const std::string file = arguments.text(importProfileFlag.names);
  ImportedProfile imported = importProfile(file, loaded.withGivenShapes(loaded.edited));
  for (const std::string& warning : imported.warnings) log(Level::Warning, formatted("{}: {}", file, warning));
  return imported;
}

Json reportImportedProfile(const Arguments& arguments) {
  constexpr std::size_t usualRows = 15;
  const std::string file = arguments.text(importProfileFlag.names);
  const Loaded loaded = load(arguments);
  const ImportedProfile imported = loadImportedProfile(arguments, loaded);
  const Profile& profile = imported.profile;
  const bool hasLatency = profile.latency.runs > 0;

  Table table{"", "", ""};
  table.add({"Ran on", "ONNX Runtime", joined(imported.providers, ", ", std::identity())});
  if (hasLatency) {
    table.add({"A run", describe(profile.latency),
               formatted("the median of {}, slowed by its profiler", counted(profile.latency.runs, "run"))});
  }
  table.add({"Clusters", formatMilliseconds(profile.clusterMilliseconds()),
             formatted("the sum of {}", counted(std::ssize(profile.clusters), "cluster"))});
  printHeading(formatted("{}  imported from {}", loaded.file.string(), file));
  table.print();
  printLine(formatted("  {}.", imported.describePlacement()));
  printClusters(*profile.plan, profile, arguments.has("--all") ? profile.clusters.size() : usualRows);

  return {{"model", loaded.file.string()},
          {"imported",
           {{"file", file},
            {"providers", imported.providers},
            {"run_ms", hasLatency ? jsonOf(profile.latency) : Json()},
            {"placed_by_name_ms", imported.namedMilliseconds},
            {"placed_by_structure_ms", imported.guessedMilliseconds},
            {"unplaced_ms", imported.unplacedMilliseconds},
            {"warnings", imported.warnings}}},
          {"clusters_ms", profile.clusterMilliseconds()},
          {"clusters", jsonOfClusters(profile, loaded.model)}};
}

}  // namespace fusescope::cli
