#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "profiler/runs/run_log.h"

namespace fusescope {

/// What the window showed. The command line passes it on untouched.
struct ViewState {
  std::string tab;       ///< "DFP"
  std::string colourBy;  ///< "Time"
  std::vector<NodePath> selection;
  std::vector<int> openBlocks;  ///< of the graph in front
  double zoom = 0;              ///< 0 leaves the folds and the position to the window
  double x = 0;                 ///< the point of the graph that is in the middle
  double y = 0;

  bool operator==(const ViewState&) const = default;
};

/// All the work on one model: what a workspace file holds. Its paths are absolute here and relative there.
/// Every node path in it, but for those in older runs' Recipes, is one of `outline`. Cheap to copy.
struct WorkspaceState {
  std::filesystem::path model;
  std::string modelHash;
  std::shared_ptr<const NodeOutline> outline = std::make_shared<NodeOutline>();
  Recipe recipe;
  SampleChoice samples;
  std::map<std::string, std::string> sampleHashes;  ///< by source; writing works out those that are missing
  RunLog log;
  std::string notes;
  ViewState view;
};

inline constexpr std::string_view workspaceExtension = ".fusescope";
bool isWorkspaceFile(const std::filesystem::path& file);

/// Reads only that file. As a recipe, it may come from anyone: see readRecipe().
WorkspaceState readWorkspace(const std::filesystem::path& file);
void writeWorkspace(const WorkspaceState& state, const std::filesystem::path& file);

struct OpenedWorkspace {
  WorkspaceState state;
  /// For the user: that the model or a sample has changed, and each choice that is left over.
  std::vector<std::string> remarks;
};

/// Reads the workspace and brings it up to date with its model, or with `model` if that is given, and its samples.
OpenedWorkspace openWorkspace(const std::filesystem::path& file, const std::filesystem::path& model = {});

/// Moves all that speaks of nodes to a new export, and returns the remarks of Rematch on the Recipe.
std::vector<std::string> carryOver(WorkspaceState& state, std::shared_ptr<const NodeOutline> outline);

/// Of a file's bytes, or of the names and bytes of all files in a folder.
std::string hashOfPath(const std::filesystem::path& path);

/// The path in a source of samples, and what comes before it: "" or "INPUT=".
std::pair<std::string, std::filesystem::path> splitSource(const std::string& source);
SampleChoice withAbsolutePaths(SampleChoice choice);

/// The run's Recipe, with the native code and the folder for dumps of `current`, as no file may choose those.
Recipe restoredRecipe(const Run& run, const Recipe& current);

}  // namespace fusescope
