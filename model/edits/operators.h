#pragma once

#include <map>
#include <string>

#include "model/graph.h"

namespace fusescope {

/// With each key's operator ("MyNorm", or "acme.MyNorm") taken for the standard one that is its value, in bodies too.
/// An attribute that the standard operator lacks is dropped, with a warning among the model's problems.
/// Throws, suggesting near names, if no node has a key's operator, or if the model's opset has no such standard one.
Model mapOperators(const Model& model, const std::map<std::string, std::string>& operators);

}  // namespace fusescope
