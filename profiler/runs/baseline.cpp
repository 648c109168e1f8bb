#include "profiler/runs/baseline.h"

#include <algorithm>

#include "model/units.h"
#include "optimizer/option_values.h"
#include "profiler/runs/run_json.h"
#include "profiler/runs/workspace.h"

namespace fusescope {
namespace {

namespace fs = std::filesystem;

JsonField entryOfModel(const JsonField& root, const fs::path& model) {
  if (!root["models"].isPresent()) return root;
  // Models in different folders often have one name, so the longest common ending decides.
  const auto likeness = [&](const JsonField& entry) {
    const std::string a = "/" + entry["model"].text();
    const std::string b = "/" + model.string();
    return std::ranges::mismatch(a | std::views::reverse, b | std::views::reverse).in1 - a.rbegin();
  };
  const std::vector<JsonField> entries = root["models"].items();
  const auto best = std::ranges::max_element(entries, {}, likeness);
  if (best == entries.end() || likeness(*best) <= std::ssize(model.filename().string()))
    throw badInput("none of its models is {}", model.filename().string());
  return *best;
}

/// A report knows the names of the nodes in its clusters, but not their operators.
void addReported(const JsonField& entry, WorkspaceState& state, NodeOutline& outline) {
  if (!entry["latency_ms"].isPresent())
    throw badInput("it has no 'latency_ms'; a baseline is a workspace, a JSON report, or what `profile --json` wrote");
  state.log.add(runFrom(entry));
  for (const JsonField& cluster : entry["clusters"].items()) {
    const std::vector<JsonField> paths = cluster["node_paths"].items();
    const std::vector<JsonField> names = cluster["nodes"].items();
    for (const auto& [path, name] : std::views::zip(paths, names)) outline[path.nodePath()].name = name.text();
  }
}

}  // namespace

BaselineFile::BaselineFile(const fs::path& file, const fs::path& model, const NodeOutline& outline) {
  WorkspaceState state;
  NodeOutline reported;
  bool isWorkspace = false;
  readJsonFile(file, [&](const JsonField& root) {
    isWorkspace = root["format"].isPresent();
    if (isWorkspace) return;
    if (const int version = root["version"].smallCount(); version > 1)
      throw badInput("it has version {}, and this Fusescope reads version 1", version);
    const JsonField entry = entryOfModel(root, model);
    for (const JsonField& profile : entry["profiles"].items()) addReported(profile, state, reported);
    if (state.log.runs.empty()) addReported(entry, state, reported);
  });
  if (isWorkspace) {
    state = readWorkspace(file);
    if (state.log.runs.empty()) throw badInput("{}: the workspace has no run to serve as the baseline", file.string());
    carryOver(state, std::make_shared<const NodeOutline>(outline));
  } else if (!std::ranges::all_of(reported,
                                  [&](const auto& node) { return nameIn(outline, node.first) == node.second.name; })) {
    state.log.carryOver(Rematch(reported, outline));
  }
  m_log = std::move(state.log);
}

RunPtr BaselineFile::baselineFor(const Run& run) const {
  if (RunPtr pinned = m_log.pinned()) return pinned;
  for (const int number : m_log.pins | std::views::values) {
    if (RunPtr pinned = m_log.find(number)) return pinned;
  }
  return std::ranges::max(m_log.runs, {}, [&](const RunPtr& other) {
    return std::tuple(other->hasShapesOf(run), other->device() == run.device(), !other->machine.isForeign());
  });
}

double regressionLimitFrom(std::string_view text) {
  text = spelling::trimmed(text);
  try {
    if (text.ends_with('%')) return spelling::amountFrom(spelling::trimmed(text.substr(0, text.size() - 1))) / 100;
  } catch (const Error& error) {
    throw badInput("max-regression: {}", error.what());
  }
  throw badInput("max-regression: '{}' is not a percentage; write it with its sign, as in 5%", text);
}

std::optional<std::string> regressionOf(const Run& run, const Run& baseline, double limit) {
  if (!baseline.recipe.inputShapes.empty() && !run.hasShapesOf(baseline)) {
    throw badInput("the baseline was measured with {} and this run with {}; give the same shapes", baseline.shapes(),
                   run.shapes());
  }
  const TimeChange change = TimeChange::between(baseline.latency, run.latency);
  if (change.before <= 0) throw badInput("the baseline's latency is 0");
  if (change.after <= change.before * (1 + limit)) return {};
  return formatted("the latency is {}, which is {} more than the baseline's {}, and {} is allowed{}",
                   formatMilliseconds(change.after), formatPercent(change.difference() / change.before),
                   formatMilliseconds(change.before), formatPercent(limit),
                   change.isNoise ? "; that is within the noise, so more runs or a quieter machine may pass" : "");
}

}  // namespace fusescope
