#include "profiler/probe.h"

#include <algorithm>
#include <set>

#include "model/interface_edits.h"
#include "optimizer/renames.h"
#include "optimizer/rewrite/rewrite.h"
#include "profiler/inputs.h"
#include "profiler/value_names.h"

namespace fusescope {
namespace {

/// The edits that cut the model as `cut` is cut. Those that speak of what it lacks are left out.
Edits editsOfCut(const Model& model, const Edits& whole, const Graph& cut) {
  Edits edits{.keptNodes = whole.keptNodes};
  for (const ValueId id : cut.outputs) edits.outNodes.push_back(nameBeforeRenames(whole, cut.values[id].name));
  for (const ValueId id : cut.inputs) {  // the samples have these types
    const Value& input = cut.values[id];
    const std::string name = nameBeforeRenames(whole, input.name);
    if (!whole.inputTypes.empty() && isFloat(input.type.element) && input.type.containers.empty())
      edits.inputTypes[name] = nameOf(input.type.element);
    if (whole.preprocessing.contains(input.name)) edits.preprocessing[name] = whole.preprocessing.at(input.name);
  }
  if (whole.dimensions.empty()) return edits;

  const GraphPtr graph = applyEdits(model, edits).graph;
  std::set<std::string> keys;
  for (const ValueId id : graph->inputs) {
    for (std::size_t axis = 0; const Dim& size : graph->values[id].type.shape.value_or(Shape())) {
      keys.insert({size.name().value_or(""), formatted("{}:{}", graph->values[id].name, axis++)});
    }
  }
  edits.dimensions = whole.dimensions;
  std::erase_if(edits.dimensions, [&](const auto& setting) { return !keys.contains(setting.first); });
  return edits;
}

}  // namespace

Probe makeProbe(std::filesystem::path file, const Model& model, Recipe recipe, std::span<const std::string> tensors,
                std::vector<Tensor> sample, const std::stop_token& stop) {
  const Model edited = applyEdits(model, recipe.edits);
  const GraphPtr cut = cutAt(edited, tensors).graph;
  const InputShapes shapes = resolveShapes(edited, recipe.inputShapes, sample, recipe.shaping);
  if (sample.empty()) sample = seededInputs(edited, shapes);

  // The cut keeps the inputs that it needs, in their order.
  std::vector<Tensor> inputs;
  for (std::size_t place = 0; place < sample.size() && inputs.size() < cut->inputs.size(); ++place) {
    const std::string& name = edited.graph->values[edited.graph->inputs[place]].name;
    if (name == cut->values[cut->inputs[inputs.size()]].name) inputs.push_back(sample[place]);
  }
  recipe.edits = editsOfCut(model, recipe.edits, *cut);
  recipe.inputShapes.clear();
  recipe.shaping = {};
  return {makeJob(std::move(file), model, std::move(recipe), std::move(inputs), stop),
          namesOfValues(*cut, cut->outputs)};
}

}  // namespace fusescope
