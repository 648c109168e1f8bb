#pragma once

#include <map>
#include <string>

#include "model/graph.h"

namespace fusescope {

/// From an input's or output's name, or `*` for all of floats, to the name of an element type.
using EdgeTypes = std::map<std::string, std::string>;

/// The model with a Cast after each of these inputs and before each of these outputs, which keep their names. Throws,
/// suggesting near names, if it lacks one.
Model withEdgeTypes(const Model& model, const EdgeTypes& inputs, const EdgeTypes& outputs);

}  // namespace fusescope
