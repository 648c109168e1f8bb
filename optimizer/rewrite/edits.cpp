
#include "model/edits/edge_types.h"
#include "model/edits/operators.h"
#include "model/interface_edits.h"
#include "optimizer/memory/marks.h"
#include "optimizer/node_choices.h"
#include "optimizer/preprocessing/nodes.h"
#include "optimizer/rewrite/rewrite.h"
#include "optimizer/training/step.h"

namespace fusescope {
namespace {

DimensionSetting dimensionSetting(const std::string& text) {
  if (const auto number = wholeTextAs<std::int64_t>(text)) return *number;
  return text;
}

}  // namespace

Model applyEdits(const Model& model, const Edits& edits) {
  Model edited = memory::withoutMarks(edits.operators.empty() ? model : mapOperators(model, edits.operators));
  if (!edits.keptNodes.empty()) edited = cutOut(edited, findSingleNodes(edited, edits.keptNodes));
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
