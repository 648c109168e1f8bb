#pragma once

#include <string>
#include <unordered_map>
#include <vector>

#include "model/graph.h"

namespace fusescope::ort {

/// A model's nodes in one list, as ONNX Runtime sees them: calls of local functions are replaced by their bodies, and
/// the bodies of other nodes follow those nodes. Producers come before their consumers. It points into the graph.
struct FlatGraph {
  struct Site {
    const Graph* graph = nullptr;
    NodeId id = none;
    int scope = none;            ///< the site, such as a Loop, whose body this is in
    bool isConstant = false;     ///< it can be computed ahead of any run
    std::vector<int> producers;  ///< of the same scope, and not constant
    std::vector<int> consumers;

    [[nodiscard]] const Node& node() const { return graph->nodes[id]; }
  };
  using Index = std::unordered_map<std::string, std::vector<int>>;

  explicit FlatGraph(const Graph& graph);

  std::vector<Site> sites;
  Index byName;    ///< a node without one goes by what a profile calls it: "Relu_7"
  Index byOutput;  ///< by the names of their results
};

}  // namespace fusescope::ort
