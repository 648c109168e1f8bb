#include "optimizer/rewrite/rewrite.h"

#include <algorithm>

#include "model/format/versions.h"
#include "model/inference.h"
#include "optimizer/node_choices.h"
#include "optimizer/rewrite/driver.h"
#include "optimizer/rewrite/weight_cache.h"

namespace fusescope {
namespace {

const Problem* firstInvalid(const Model& model) {
  const auto found = std::ranges::find(model.problems, Problem::Severity::Invalid, &Problem::severity);
  return found == model.problems.end() ? nullptr : &*found;
}

/// Before IR version 4, every weight had to be listed as an input, which new weights are not.
void allowUnlistedWeights(Model& model) {
  constexpr int firstWithUnlistedWeights = 4;
  if (model.irVersion >= firstWithUnlistedWeights) return;
  model.irVersion = firstWithUnlistedWeights;
  Graph graph = *model.graph;
  for (Value& value : graph.values) value.listedAsInput = false;
  model.graph = std::make_shared<const Graph>(std::move(graph));
}

}  // namespace

Rewritten rewrite(const Model& model, const Recipe& recipe, const std::stop_token& stop, WeightCache* cache) {
  Model edited = applyEdits(model, recipe.edits);
  if (firstInvalid(edited)) return {std::move(edited)};  // it can still be drawn
  if (cache) cache->begin(model);
  return rewriting::drive(edited, {.recipe = withNodesLocated(recipe, model), .stop = stop, .cache = cache});
}

Rewritten rewriteForExport(const Model& model, const Recipe& recipe, const std::stop_token& stop,
                           const RewriteTrial& trial, WeightCache* cache) {
  Model edited = applyEdits(model, recipe.edits);
  if (const Problem* problem = firstInvalid(edited))
    throw Error(Error::Kind::BadInput, problem->message, problem->node);
  allowUnlistedWeights(edited);
  if (cache) cache->begin(model);
  Rewritten result = rewriting::drive(
      edited,
      {.recipe = withNodesLocated(recipe, model), .exporting = true, .trial = trial, .stop = stop, .cache = cache});
  if (std::ranges::any_of(result.decisions, &Decision::applied)) {
    format::dropUnusedFunctions(result.model);
    result.model.irVersion = format::lowestIrVersion(result.model);
  }
  return result;
}

}  // namespace fusescope
