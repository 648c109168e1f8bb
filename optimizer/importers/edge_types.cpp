// The types at a model's edge: input_fp16_nodes and output_type.
#include <algorithm>

#include "optimizer/importers/names.h"
#include "optimizer/importers/precision.h"
#include "optimizer/input_options.h"
#include "optimizer/option_values.h"
#include "optimizer/options.h"
#include "optimizer/rewrite/rewrite.h"

namespace fusescope::importing {
namespace {

/// The name of the output that `node:index` has become.
std::string outputNamedBy(std::string_view place, const Import& import) {
  const Edits& edits = import.recipe.edits;
  if (edits.outNodes.empty()) throw badInput("a type for '{}' needs out_nodes", place);
  const Model cut = applyEdits(import.model(), {.outNodes = {std::string(place)}});
  if (cut.graph->outputs.size() != 1) throw badInput("'{}' has several outputs; give an index too", place);
  const std::string& name = cut.graph->values[cut.graph->outputs[0]].name;

  const Model edited = applyEdits(import.model(), {.outNodes = edits.outNodes});
  if (std::ranges::none_of(edited.graph->outputs, [&](ValueId id) { return edited.graph->values[id].name == name; }))
    throw badInput("'{}' is not among out_nodes", place);
  return edits.renames.contains(name) ? edits.renames.at(name) : name;
}

void addEdgeTypes(const Import& import, std::string_view optionName, const Option::Items& more) {
  if (more.empty()) throw badInput("it names nothing");
  const Option& option = *findOption(optionName);
  Option::Items items = option.get(import.recipe);
  items.append_range(more);
  option.set(import.recipe, items);
}

}  // namespace

void halveInputs(const Import& import) {
  Option::Items items;
  for (const std::string_view name : spelling::partsOf(import.value, ';'))
    items.push_back(formatted("{}=float16", name));
  addEdgeTypes(import, "input-types", items);
}

void setOutputTypes(const Import& import) {
  const std::vector<std::string_view> parts = spelling::partsOf(import.value, ';');
  Option::Items items;
  for (const std::string_view part : parts) {
    const std::size_t colon = part.rfind(':');
    const bool isForAll = colon == std::string_view::npos;
    if (isForAll && parts.size() > 1) throw badInput("'{}' is not of the form NODE:INDEX:TYPE, as in a list", part);
    const std::string output = isForAll ? "*" : outputNamedBy(spelling::trimmed(part.substr(0, colon)), import);
    items.push_back(formatted("{}={}", output, nameOf(elementTypeFor(part.substr(colon + 1)))));
  }
  addEdgeTypes(import, "output-types", items);
}

}  // namespace fusescope::importing
