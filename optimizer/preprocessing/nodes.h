#pragma once

#include <map>
#include <string>

#include "model/graph.h"

namespace fusescope {

/// The model with standard nodes ahead of each input that is named, which take the steps that its text gives. The input
/// keeps its name, and becomes uint8[batch, rows, width, bytes]. Throws if the steps do not suit it.
Model withPreprocessing(const Model& model, const std::map<std::string, std::string>& stepsByInput);

}  // namespace fusescope
