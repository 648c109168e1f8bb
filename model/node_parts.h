#pragma once

#include <string>
#include <vector>

#include "model/graph.h"

namespace fusescope {

/// What a node reads: the inputs that it has, and then its captures.
std::vector<ValueId> sourcesOf(const Node& node);

/// The graphs among a node's attributes, in order, so that they can be replaced.
std::vector<GraphPtr*> attributeBodiesOf(Node& node);
/// Those, and then its function: as Node::bodies().
std::vector<GraphPtr*> allBodiesOf(Node& node);

/// "Conv", or "com.microsoft.FusedConv"
std::string qualifiedOpOf(const Node& node);

/// Bad input that names no node yet, as this node's. Any other error is returned as it is.
Error blamedOn(const Node& node, const Error& error);

}  // namespace fusescope
