#pragma once

#include <string>
#include <vector>

#include "model/graph.h"

namespace fusescope {

/// Hands tensors from inside bodies out to the main graph, as further results of the nodes that own the bodies. A loop
/// stacks those of all its rounds, and a branch that is not taken gives an empty tensor.
///
/// `address` is a tensor's name, or `#7/0/3` for the results of the node at that path, or `#7/0/3:1` for one of them.
/// Returns the new values, or none if no body has such a tensor. Each has a name that is its address.
std::vector<ValueId> exposeFromBodies(Graph& graph, const std::string& address);

}  // namespace fusescope
