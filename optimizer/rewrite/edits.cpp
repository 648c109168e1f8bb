
#include "model/edits/edge_types.h"
#include "model/edits/operators.h"
#include "model/interface_edits.h"
#include "model/near_names.h"
#include "optimizer/memory/marks.h"
#include "optimizer/option_values.h"
#include "optimizer/preprocessing/nodes.h"
#include "optimizer/rewrite/rewrite.h"
#include "optimizer/training/step.h"

namespace fusescope {
namespace {

/// Each node by its path or, where the model has changed and another node is there now, by its name.
std::vector<NodePath> locateNodes(const Graph& graph, const std::map<NodePath, std::string>& wanted) {
  std::map<NodePath, std::string_view> namesByPath;
  std::multimap<std::string_view, NodePath> pathsByName;
  for (const Node& node : graph.nodes) {
    namesByPath.emplace(node.origins.at(0), node.name);
    pathsByName.emplace(node.name, node.origins.at(0));
  }

  std::vector<NodePath> paths;
  for (const auto& [path, name] : wanted) {
    const auto there = namesByPath.find(path);
    if (there != namesByPath.end() && (name.empty() || there->second == name)) {
      paths.push_back(path);
    } else if (name.empty()) {
      throw badInput("the main graph has no node {}", path.toString());
    } else if (pathsByName.count(name) == 1) {
      paths.push_back(pathsByName.find(name)->second);
    } else {
      std::vector<std::string_view> names;
      names.reserve(graph.nodes.size());
      for (const Node& node : graph.nodes) names.emplace_back(node.name);
      throw badInput("the main graph has no single node '{}' to keep{}", name, suggestion(name, names));
    }
  }
  return paths;
}

DimensionSetting dimensionSetting(const std::string& text) {
  if (const auto number = spelling::wholeTextAs<std::int64_t>(text)) return *number;
  return text;
}

}  // namespace

Model applyEdits(const Model& model, const Edits& edits) {
  Model edited = memory::withoutMarks(edits.operators.empty() ? model : mapOperators(model, edits.operators));
  if (!edits.keptNodes.empty()) edited = cutOut(edited, locateNodes(*edited.graph, edits.keptNodes));
  if (!edits.outNodes.empty()) edited = cutAt(edited, edits.outNodes);
  if (!edits.dimensions.empty()) {
    std::map<std::string, DimensionSetting> settings;
    for (const auto& [dimension, text] : edits.dimensions) settings.emplace(dimension, dimensionSetting(text));
    edited = setDimensions(edited, settings);
  }
  if (!edits.renames.empty()) edited = renameInterface(edited, edits.renames);
  if (!edits.inputTypes.empty() || !edits.outputTypes.empty())
    edited = withEdgeTypes(edited, edits.inputTypes, edits.outputTypes);
  if (!edits.preprocessing.empty()) edited = withPreprocessing(edited, edits.preprocessing);
  return edits.training ? asTrainingStep(edited, edits.loss) : edited;
}

}  // namespace fusescope
