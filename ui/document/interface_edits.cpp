#include "ui/document/interface_edits.h"

#include <set>

namespace fusescope::ui {
namespace {

std::string nameBeforeRenames(const Edits& edits, const std::string& name) {
  for (const auto& [before, after] : edits.renames) {
    if (after == name) return before;
  }
  return name;
}

/// Unknown if the file has no such input, as with one that a cut made.
Dim dimensionInFile(const Model& source, const std::string& input, std::size_t axis) {
  for (const ValueId id : source.graph->inputs) {
    const Value& value = source.graph->values[id];
    if (value.name == input && value.type.shape && axis < value.type.shape->size()) return (*value.type.shape)[axis];
  }
  return {};
}

}  // namespace

Recipe withOnlyNodes(const Document& document, std::span<const NodePath> nodes) {
  std::set<int> wanted;
  for (const NodePath& node : nodes) wanted.insert(node.steps.front());
  Recipe recipe = document.recipe();
  // The cut has other inputs and outputs, so what was said of the old ones goes.
  recipe.edits = {};
  recipe.inputShapes.clear();
  for (const Node& node : document.source().graph->nodes) {
    if (wanted.contains(node.origins.front().steps.front())) recipe.edits.keptNodes[node.origins.front()] = node.name;
  }
  return recipe;
}

Recipe withInterface(const Document& document, const Value& value, const std::string& name,
                     std::span<const std::string> axes) {
  Recipe recipe = document.recipe();
  Edits& edits = recipe.edits;
  const std::string original = nameBeforeRenames(edits, value.name);
  edits.renames.erase(original);
  if (name != original) edits.renames[original] = name;
  if (auto shape = recipe.inputShapes.extract(value.name)) recipe.inputShapes[name] = shape.mapped();

  const Shape shape = value.type.shape.value_or(Shape());
  for (std::size_t axis = 0; axis < std::min(axes.size(), shape.size()); ++axis) {
    if (axes[axis] == shape[axis].toString()) continue;
    const Dim inFile = dimensionInFile(document.source(), original, axis);
    const std::string key =
        inFile.isKnown() && !inFile.number() ? inFile.toString() : formatted("{}:{}", original, axis);
    edits.dimensions.erase(key);
    if (axes[axis] != inFile.toString()) edits.dimensions[key] = axes[axis];
    recipe.inputShapes.clear();
  }
  return recipe;
}

}  // namespace fusescope::ui
