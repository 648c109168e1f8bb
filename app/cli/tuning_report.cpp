#include "app/cli/tuning_report.h"

#include "app/cli/console.h"
#include "app/cli/interruption.h"
#include "model/units.h"
#include "optimizer/tuning/options.h"
#include "profiler/runs/run_json.h"

namespace fusescope::cli {
namespace {

void printKeptKnobs(const KnobReport& search, const NodeOutline& outline) {
  constexpr std::size_t mostRows = 15;
  if (search.kept.empty()) return;
  Table table{"Knob", "From", "To", ">Saves", "At"};
  for (const TunedKnob& each : search.kept | std::views::take(mostRows)) {
    table.add({elided(each.knob.key, 52), each.old, each.knob.value + (each.wasKnown ? " (known)" : ""),
               formatMilliseconds(each.saving),
               each.knob.nodes.empty() ? "" : elided(nameIn(outline, each.knob.nodes[0]), 40)});
  }
  if (search.kept.size() > mostRows) table.add({formatted("and {} more", search.kept.size() - mostRows)});
  printLine();
  table.print();
}

/// Prints what is new in each result so far.
class TuningPrinter {
 public:
  explicit TuningPrinter(const Loaded& loaded) : m_loaded(&loaded) {}

  void operator()(const TuningResult& result) {
    const KnobReport& search = result.searches.back();
    if (std::exchange(m_searches, result.searches.size()) != result.searches.size()) {
      printHeading(formatted("{}  {}, {}", m_loaded->file.string(), search.label, counted(search.knobs, "knob")));
      if (!search.curve.empty()) printLine("  Starts at " + formatMilliseconds(search.curve[0].measured));
    }
    if (search.ending != KnobReport::Ending::Searching) {
      printEnd(search);
    } else if (const auto& curve = search.curve;
               curve.size() > 1 && curve.back().estimate < curve.rbegin()[1].estimate) {
      printLine(formatted("  {:5.1f} s  {:>4} tried  {:>3} kept  about {}, by the clusters' gains", search.seconds,
                          search.candidates, search.kept.size(), formatMilliseconds(curve.back().estimate)));
    }
  }

 private:
  void printEnd(const KnobReport& search) const {
    printKeptKnobs(search, outlineOf(m_loaded->model));
    for (const std::string& fault : search.faults) log(Level::Warning, "refused " + fault);
    printLine();
    if (search.ending == KnobReport::Ending::NoKnobs) {
      printLine("  There is nothing to tune: no cluster that is searched has a choice.");
      return;
    }
    printLine(formatted("  Tried {} in {:.1f} s ({}); {}.", counted(search.candidates, "value"), search.seconds,
                        search.describeEnding(), search.describe()));
    if (!search.isForRecipe && !search.kept.empty())
      printLine(formatted("  They are in the knowledge base, for --threads {} --use-knowledge.", search.threads));
  }

  const Loaded* m_loaded;
  std::size_t m_searches = 0;
};

Json jsonOfKnobSearch(const KnobReport& search, const NodeOutline& outline) {
  Json json{{"label", search.label},   {"threads", search.threads},         {"in_recipe", search.isForRecipe},
            {"device", search.device}, {"ending", search.describeEnding()}, {"seconds", search.seconds},
            {"knobs", search.knobs},   {"candidates", search.candidates},   {"race", nullptr},
            {"kept", Json::array()},   {"refused", search.faults},          {"curve", Json::array()}};
  if (search.race) json["race"] = jsonOf(search.race->change());
  for (const TunedKnob& each : search.kept) {
    json["kept"].push_back({{"knob", each.knob.key},
                            {"kind", knobKindNames()[std::to_underlying(each.knob.kind)]},
                            {"from", each.old},
                            {"to", each.knob.value},
                            {"saving_ms", each.saving},
                            {"known", each.wasKnown},
                            {"nodes", jsonOfNames(each.knob.nodes, outline)}});
  }
  for (const KnobReport::Point& point : search.curve) {
    json["curve"].push_back({{"seconds", point.seconds},
                             {"candidates", point.candidates},
                             {"estimated_ms", point.estimate},
                             {"measured_ms", point.measured}});
  }
  return json;
}

}  // namespace

TuningResult tuneAndPrint(Worker& worker, const Loaded& loaded, double seconds, bool resumes) {
  const Interruption interruption;
  TuningResult result = tuneModel(
      worker, {loaded.file, loaded.model, loaded.recipe, loaded.samples, seconds, resumes, interruption.token()},
      terminalMonitor(), TuningPrinter(loaded));
  for (const std::string& warning : result.warnings) log(Level::Warning, warning);
  return result;
}

void tuneFirstIfAsked(Worker& worker, Loaded& loaded) {
  if (!loaded.recipe.tuning.beforeRunning || loaded.recipe.running.backend == "onnxruntime") return;
  loaded.recipe = tuneAndPrint(worker, loaded, usualTuningSeconds, false).appliedTo(loaded.recipe);
}

Json jsonOf(const TuningResult& result, const Model& original) {
  Json json{{"choices", result.choices}, {"searches", Json::array()}, {"warnings", result.warnings}};
  const NodeOutline outline = outlineOf(original);
  for (const KnobReport& search : result.searches) json["searches"].push_back(jsonOfKnobSearch(search, outline));
  return json;
}

}  // namespace fusescope::cli
