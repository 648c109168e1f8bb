#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "model/hierarchy/modules.h"

namespace fusescope {

/// Something to be put in blocks: a node or a cluster.
struct Member {
  int module = Modules::top;
  std::uint64_t kind = 0;      ///< a hash of what it does
  std::int64_t size = 0;       ///< of its weights: blocks count as copies only if these agree too
  std::vector<int> producers;  ///< other members; one that does not come earlier closes a cycle and is ignored
};

/// Members in nested blocks. A block's children come producers first and never form a cycle, and there are at most
/// `maxChildren` of them, so that each block is quick to lay out.
struct Hierarchy {
  static constexpr int maxChildren = 64;

  struct Part {
    int member = none;  ///< of a leaf
    std::vector<int> children;
    std::string title;  ///< "layer.0", "layer.0–11", "Nodes 1–40"; of a leaf, the module that holds it alone
    std::string name;   ///< of its module, in full
    std::string type;
    int repeats = 1;  ///< how many copies of one block it is made of
  };

  std::vector<Part> parts;  ///< not all are in use
  std::vector<int> top;
};

/// Groups by module, else by repeated structure, and cuts what is still too long at narrow points.
/// `noun` names the members in the titles of those stretches: "Nodes".
Hierarchy groupMembers(const std::vector<Member>& members, const Modules& modules, std::string_view noun);

}  // namespace fusescope
