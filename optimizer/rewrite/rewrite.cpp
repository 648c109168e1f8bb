#include "optimizer/rewrite/rewrite.h"

#include <algorithm>

#include "model/format/versions.h"
#include "optimizer/memory/portable.h"
#include "optimizer/node_choices.h"
#include "optimizer/precision/choices.h"
#include "optimizer/precision/retyping.h"
#include "optimizer/rewrite/driver.h"
#include "optimizer/rewrite/weight_cache.h"

namespace fusescope {
namespace {

const Problem* firstInvalid(const Model& model) {
  const auto found = std::ranges::find(model.problems, Problem::Severity::Invalid, &Problem::severity);
  return found == model.problems.end() ? nullptr : &*found;
}

/// Whether a node rounds to 16 bits, so that no pattern may make one node of it and others any more.
bool roundsFloats(const PrecisionDecision& decision) {
  return decision.given == Precision::Fp16 || decision.given == Precision::Bf16;
}

/// What is run is what would be exported. Only then do we rewrite it as we would that file, where that is harmless.
Rewritten rewriteWithPrecisions(const Model& model, const Recipe& recipe, const std::stop_token& stop,
                                WeightCache* cache) {
  Rewritten exported = rewriteForExport(model, recipe, stop, {}, cache);
  if (std::ranges::any_of(exported.precisions, roundsFloats)) return exported;
  Rewritten result = rewriting::drive(exported.model, {.recipe = withNodesLocated(recipe, model), .stop = stop});
  std::erase_if(exported.decisions, std::not_fn(&Decision::applied));
  result.decisions.insert_range(result.decisions.begin(), exported.decisions);
  result.precisions = std::move(exported.precisions);
  return result;
}

}  // namespace

Rewritten rewrite(const Model& model, const Recipe& recipe, const std::stop_token& stop, WeightCache* cache) {
  Model edited = applyEdits(model, recipe.edits);
  if (firstInvalid(edited)) return {std::move(edited)};  // it can still be drawn
  if (choosesPrecision(recipe)) return rewriteWithPrecisions(model, recipe, stop, cache);
  if (cache) cache->begin(model);
  Rewritten result =
      rewriting::drive(edited, {.recipe = withNodesLocated(recipe, model), .stop = stop, .cache = cache});
  result.model = memory::withPortableSavings(std::move(result.model), recipe);
  return result;
}

Rewritten rewriteForExport(const Model& model, const Recipe& recipe, const std::stop_token& stop,
                           const RewriteTrial& trial, WeightCache* cache) {
  Model edited = applyEdits(model, recipe.edits);
  if (const Problem* problem = firstInvalid(edited))
    throw Error(Error::Kind::BadInput, problem->message, problem->node);
  format::allowUnlistedWeights(edited);
  if (cache) cache->begin(model);
  Rewritten result = rewriting::drive(
      edited,
      {.recipe = withNodesLocated(recipe, model), .exporting = true, .trial = trial, .stop = stop, .cache = cache});
  if (std::ranges::any_of(result.decisions, &Decision::applied)) {
    format::dropUnusedFunctions(result.model);
    result.model.irVersion = format::lowestIrVersion(result.model);
  }
  result.model = memory::withPortableSavings(std::move(result.model), recipe);
  if (choosesPrecision(recipe)) {
    Retyped retyped = retype(result.model, model, recipe);
    result.model = std::move(retyped.model);
    result.precisions = std::move(retyped.decisions);
  }
  return result;
}

}  // namespace fusescope
