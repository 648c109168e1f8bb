#pragma once

#include <cstdint>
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
  bool isSwitchedOff = false;   ///< the Recipe refused it, at this place alone
};

/// Why a tensor goes through memory from one cluster to another, and what would change that.
struct Obstacle {
  enum class Remedy : std::uint8_t {
    None,
    SwitchOn,         ///< `rule`, everywhere and at `node`
    Join,             ///< after `node`
    GenerateKernels,  ///< in the place of oneDNN's
    DropOutput,       ///< `node`'s
  };

  std::string reason;
  Remedy remedy = Remedy::None;
  std::string rule;
  NodePath node;
};

}  // namespace fusescope
