#pragma once

#include <string>
#include <vector>

#include "model/node_path.h"

namespace fusescope {

/// A rewrite or clustering rule that was applied at some place, or refused there.
struct Decision {
  std::string rule;  ///< its switch's name
  bool applied = false;
  std::vector<NodePath> nodes;  ///< the original nodes concerned, the chief one first
  std::string reason;           ///< of a refusal: "'relu3' is also a graph output"
};

}  // namespace fusescope
