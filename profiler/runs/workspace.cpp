#include "profiler/runs/workspace.h"

#include <set>

#include "model/content_hash.h"
#include "model/onnx_file.h"
#include "model/paths.h"
#include "model/system/files.h"
#include "optimizer/debug_folder.h"
#include "optimizer/native_code.h"
#include "profiler/samples/sample_files.h"

namespace fusescope {
namespace {

namespace fs = std::filesystem;

/// A workspace and its model are often sent on without their folders.
fs::path locateModel(const fs::path& wanted, const fs::path& workspace) {
  for (const fs::path& place : {wanted, fs::absolute(workspace).parent_path() / wanted.filename()}) {
    if (fs::is_regular_file(place)) return place;
  }
  throw badInput("{}: its model is not at {}; put it there, or beside the workspace", workspace.string(),
                 wanted.string());
}

void checkSamples(WorkspaceState& state, std::vector<std::string>& remarks) {
  bool isComplete = true;
  for (const auto& [source, hash] : std::exchange(state.sampleHashes, {})) {
    const fs::path path = splitSource(source).second;
    if (!fs::exists(path)) {
      remarks.push_back(formatted("the samples at {} are missing, so inputs are generated", path.string()));
      isComplete = false;
    } else if (hashOfPath(path) != hash) {
      remarks.push_back(formatted("the samples at {} have changed since the workspace was saved", path.string()));
    }
  }
  if (!isComplete) state.samples = {};
}

}  // namespace

bool isWorkspaceFile(const fs::path& file) { return extensionOf(file) == workspaceExtension; }

std::string hashOfPath(const fs::path& path) {
  constexpr std::size_t mostFiles = 100'000;
  if (fs::is_regular_file(path)) return contentHash(MappedFile(path).text());
  if (!fs::is_directory(path)) return {};
  std::set<fs::path> files;
  for (const fs::directory_entry& entry :
       fs::recursive_directory_iterator(path, fs::directory_options::skip_permission_denied)) {
    if (entry.is_regular_file() && !entry.path().filename().string().starts_with('.')) files.insert(entry.path());
    if (files.size() > mostFiles) throw badInput("{}: it holds more than {} files", path.string(), mostFiles);
  }
  return contentHash(joined(files, "\n", [&](const fs::path& file) {
    return file.lexically_relative(path).generic_string() + hashOfPath(file);
  }));
}

std::pair<std::string, fs::path> splitSource(const std::string& source) {
  const std::size_t equals = source.find('=');
  std::error_code ignored;
  const bool isAbsolute = source.starts_with('/') && !fs::exists(source.substr(equals + 1), ignored);
  if (equals == std::string::npos || isAbsolute || fs::exists(source, ignored)) return {{}, source};
  return {source.substr(0, equals + 1), source.substr(equals + 1)};
}

SampleChoice withAbsolutePaths(SampleChoice choice) {
  for (std::string& source : choice.sources) {
    const auto [input, path] = splitSource(source);
    source = input + fs::absolute(path).lexically_normal().string();
  }
  return choice;
}

std::vector<std::string> carryOver(WorkspaceState& state, std::shared_ptr<const NodeOutline> outline) {
  if (*outline == *state.outline) return {};
  std::vector<std::string> remarks;
  const Rematch rematch(*state.outline, *outline);
  state.recipe = rematch.carried(std::move(state.recipe), remarks);
  state.log.carryOver(rematch);
  state.view = {state.view.tab, state.view.colourBy, rematch.carried(state.view.selection)};
  state.outline = std::move(outline);
  return remarks;
}

OpenedWorkspace openWorkspace(const fs::path& file, const fs::path& model) {
  OpenedWorkspace opened{readWorkspace(file)};
  WorkspaceState& state = opened.state;
  state.model = model.empty() ? locateModel(state.model, file) : fs::absolute(model).lexically_normal();
  if (std::string hash = hashOfPath(state.model); hash != state.modelHash || hash.empty()) {
    opened.remarks.push_back(
        formatted("{} is not the export that the workspace was saved with, so nodes were matched again",
                  state.model.filename().string()));
    opened.remarks.append_range(
        carryOver(state, std::make_shared<const NodeOutline>(outlineOf(readModel(state.model)))));
    state.modelHash = std::move(hash);
  }
  checkSamples(state, opened.remarks);
  if (const auto remark = confineDebugFolder(state.recipe)) opened.remarks.push_back(*remark);
  return opened;
}

Recipe restoredRecipe(const Run& run, const Recipe& current) {
  Recipe recipe = run.recipe;
  recipe.debugging.folder = current.debugging.folder;
  recipe.running.remote = current.running.remote;
  if (recipe.running.customOps.empty()) recipe.running.customOps = current.running.customOps;
  if (recipe.running.providers == withoutNativeCode(current).running.providers)
    recipe.running.providers = current.running.providers;
  return recipe;
}

}  // namespace fusescope
