#pragma once

#include <cstdint>
#include <stop_token>
#include <vector>

#include "model/graph.h"
#include "optimizer/decision.h"
#include "optimizer/recipe.h"

namespace fusescope {

class WeightCache;
namespace rewriting {
struct Rule;
}

struct Rewritten {
  Model model;  ///< with its types inferred
  std::vector<Decision> decisions;
  /// Where the patterns that the Recipe switches off by name would apply to the result.
  std::vector<Decision> forgone;
  std::vector<PrecisionDecision> precisions;  ///< empty if the Recipe chooses none
};

/// The model with the inputs and outputs that the edits give it. Throws, suggesting near names, if one names
/// something that the model lacks.
Model applyEdits(const Model& model, const Edits& edits);

/// Applies the Recipe's edits, then its rewrites and its precisions. Open dimensions stay open, and no large weight is
/// read. The result is for our own back ends: it may hold standard operators that are newer than its opset.
Rewritten rewrite(const Model& model, const Recipe& recipe, const std::stop_token& stop = {},
                  WeightCache* cache = nullptr);

/// For finding out which rewrite is at fault.
struct RewriteTrial {
  /// Stops after so many, which are the first of the applied decisions of a whole run.
  std::size_t mostRewrites = SIZE_MAX;
  /// Tried after our own.
  std::vector<const rewriting::Rule*> moreRules;
};

/// As rewrite(), but the result is valid ONNX at the model's opset, or at a newer one up to the Recipe's.
Rewritten rewriteForExport(const Model& model, const Recipe& recipe, const std::stop_token& stop = {},
                           const RewriteTrial& trial = {}, WeightCache* cache = nullptr);

}  // namespace fusescope
