#include "ui/document/interface_edits.h"

#include <set>

#include "optimizer/renames.h"
#include "profiler/dimensions.h"

namespace fusescope::ui {
namespace {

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
  recipe.shaping = {.format = recipe.shaping.format};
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
  if (auto steps = edits.preprocessing.extract(value.name)) edits.preprocessing[name] = steps.mapped();
  for (OpenShape& open : recipe.shaping.open) {
    if (open.input == value.name) open.input = name;
  }
  for (auto& [key, size] : recipe.shaping.profiles | std::views::join) {
    if (key.substr(0, key.rfind(':') + 1) == value.name + ':') key.replace(0, value.name.size(), name);
  }

  const Shape shape = value.type.shape.value_or(Shape());
  for (std::size_t axis = 0; axis < std::min(axes.size(), shape.size()); ++axis) {
    if (axes[axis] == shape[axis].toString()) continue;
    const Dim inFile = dimensionInFile(document.source(), original, axis);
    const std::string key =
        inFile.isKnown() && !inFile.number() ? inFile.toString() : formatted("{}:{}", original, axis);
    edits.dimensions.erase(key);
    if (axes[axis] != inFile.toString()) edits.dimensions[key] = axes[axis];
    recipe.inputShapes.clear();
    recipe.shaping = {.format = recipe.shaping.format};
  }
  return recipe;
}

Recipe withOpenAxes(const Document& document, std::string_view letters) {
  Recipe recipe = document.recipe();
  const Graph& graph = *document.model().graph;
  for (const ValueId id : graph.inputs) {
    const Shape shape = graph.values[id].type.shape.value_or(Shape());
    const std::string axes = shape.size() >= 4   ? imageAxesOf(shape, recipe.shaping.format)
                             : shape.size() >= 2 ? "N"
                                                 : "";
    if (axes.find_first_of(letters) == std::string::npos) continue;
    OpenShape open{graph.values[id].name};
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
      const std::optional<std::int64_t> size = shape[axis].number();
      const bool isFreed = !size || (axis < axes.size() && letters.contains(axes[axis]));
      open.axes.push_back(isFreed ? SizeRange() : SizeRange{*size, *size});
    }
    // The run starts at the size that the model had.
    if (const std::optional<Extents> extents = graph.values[id].type.extents())
      recipe.inputShapes[open.input] = *extents;
    std::erase_if(recipe.shaping.open, [&](const OpenShape& earlier) { return earlier.input == open.input; });
    recipe.shaping.open.push_back(std::move(open));
  }
  return recipe;
}

}  // namespace fusescope::ui
