#pragma once

#include <cstdint>

#include "model/graph.h"

namespace fusescope::format {

/// Forgets the local functions once nothing calls any, and the imports of domains that only they were in.
void dropUnusedFunctions(Model& model);

/// Before IR version 4, every weight had to be listed as an input, which new weights are not.
void allowUnlistedWeights(Model& model);

/// The lowest IR version that has the model's opset, its types and its features.
std::int64_t lowestIrVersion(const Model& model);

}  // namespace fusescope::format
