#include <nlohmann/json.hpp>

#include "model/system/files.h"
#include "profiler/runs/run_json.h"
#include "profiler/runs/workspace.h"

namespace fusescope {
namespace {

namespace fs = std::filesystem;

constexpr int workspaceVersion = 1;
constexpr std::string_view workspaceFormat = "fusescope-workspace";

/// The folder of a workspace file, from which its paths start.
class Home {
 public:
  explicit Home(const fs::path& file) : m_folder(fs::weakly_canonical(fs::absolute(file).parent_path())) {}

  /// A file that is a link keeps its own name.
  [[nodiscard]] std::string relative(const fs::path& path) const {
    const fs::path whole = fs::absolute(path).lexically_normal();
    return (fs::weakly_canonical(whole.parent_path()) / whole.filename())
        .lexically_proximate(m_folder)
        .generic_string();
  }
  [[nodiscard]] fs::path absolute(const std::string& path) const { return (m_folder / path).lexically_normal(); }

  [[nodiscard]] Json jsonOfSource(const std::string& source) const {
    const auto [input, path] = splitSource(source);
    Json entry{{"path", relative(path)}};
    if (!input.empty()) entry["input"] = input.substr(0, input.size() - 1);
    return entry;
  }
  [[nodiscard]] std::string sourceFrom(const JsonField& field) const {
    const std::string input = field["input"].text();
    return (input.empty() ? "" : input + "=") + absolute(field["path"].required().text()).string();
  }

 private:
  fs::path m_folder;
};

Json jsonOfView(const ViewState& view) {
  return {{"tab", view.tab},
          {"colour_by", view.colourBy},
          {"selection", jsonOf(view.selection)},
          {"open_blocks", view.openBlocks},
          {"zoom", view.zoom},
          {"x", view.x},
          {"y", view.y}};
}

ViewState viewFrom(const JsonField& field) {
  ViewState view{
      field["tab"].text(), field["colour_by"].text(), nodePathsFrom(field["selection"]), {}, field["zoom"].amount(),
      field["x"].number(), field["y"].number()};
  for (const JsonField& block : field["open_blocks"].items()) view.openBlocks.push_back(block.smallCount());
  return view;
}

Json jsonOfOutline(const NodeOutline& outline) {
  Json nodes = Json::array();
  for (const auto& [path, node] : outline) {
    nodes.push_back({{"path", path.toString()}, {"op", node.op}, {node.name.empty() ? "output" : "name", node.key()}});
  }
  return nodes;
}

NodeOutline outlineFrom(const JsonField& field) {
  NodeOutline outline;
  for (const JsonField& node : field.items())
    outline[node["path"].nodePath()] = {node["op"].text(), node["name"].text(), node["output"].text()};
  return outline;
}

RunLog logFrom(const JsonField& root, const Home& home) {
  RunLog log;
  std::map<int, RunPtr> runs;
  for (const JsonField& field : root["runs"].items()) {
    Run run = runFrom(field);
    for (const JsonField& source : field["sample_files"].items())
      run.samples.sources.push_back(home.sourceFrom(source));
    if (run.number == 0 || runs.contains(run.number)) throw field["number"].error("must be the run's own, from 1");
    runs[run.number] = std::make_shared<const Run>(run);
  }
  log.runs.append_range(runs | std::views::values);
  for (const std::string& machine : root["pins"].keys()) log.pins[machine] = root["pins"][machine].smallCount();
  return log;
}

/// A list's items get a line each, so that a version control system shows a new run as one new line.
std::string laidOut(const Json& document) {
  const auto lineOf = [](const Json& item) { return "    " + textOf(item, -1); };
  std::string text;
  for (const auto& [key, value] : document.items()) {
    const bool isList = value.is_array() && !value.empty();
    text += formatted("{}\n  \"{}\": {}", text.empty() ? '{' : ',', key,
                      isList ? "[\n" + joined(value, ",\n", lineOf) + "\n  ]" : textOf(value, -1));
  }
  return text + "\n}\n";
}

}  // namespace

WorkspaceState readWorkspace(const fs::path& file) {
  WorkspaceState state;
  readJsonFile(file, [&](const JsonField& root) {
    root.requireFormat("a workspace", workspaceFormat, workspaceVersion);
    const Home home(file);
    state.model = home.absolute(root["model"]["path"].required().text());
    state.modelHash = root["model"]["hash"].text();
    state.outline = std::make_shared<const NodeOutline>(outlineFrom(root["nodes"]));
    state.recipe = recipeFrom(root["recipe"]);
    for (const JsonField& source : root["sample_files"].items()) {
      state.samples.sources.push_back(home.sourceFrom(source));
      state.sampleHashes[state.samples.sources.back()] = source["hash"].text();
    }
    state.samples.current = root["current_sample"].count();
    state.log = logFrom(root, home);
    state.notes = root["notes"].text();
    state.view = viewFrom(root["view"]);
  });
  return state;
}

void writeWorkspace(const WorkspaceState& state, const fs::path& file) {
  const Home home(file);
  Json samples = Json::array();
  for (const std::string& source : state.samples.sources) {
    const auto known = state.sampleHashes.find(source);
    samples.emplace_back(home.jsonOfSource(source))["hash"] =
        known == state.sampleHashes.end() ? hashOfPath(splitSource(source).second) : known->second;
  }
  Json runs = Json::array();
  for (const RunPtr& run : state.log.runs) {
    Json& entry = runs.emplace_back(jsonOf(*run, nullptr));
    entry.erase("samples");
    for (const std::string& source : run->samples.sources) entry["sample_files"].push_back(home.jsonOfSource(source));
  }
  writeFile(file, laidOut({{"format", workspaceFormat},
                           {"version", workspaceVersion},
                           {"model", {{"path", home.relative(state.model)}, {"hash", state.modelHash}}},
                           {"sample_files", std::move(samples)},
                           {"current_sample", state.samples.current},
                           {"recipe", jsonOf(state.recipe)},
                           {"notes", state.notes},
                           {"view", jsonOfView(state.view)},
                           {"pins", state.log.pins},
                           {"runs", std::move(runs)},
                           {"nodes", jsonOfOutline(*state.outline)}}));
}

}  // namespace fusescope
