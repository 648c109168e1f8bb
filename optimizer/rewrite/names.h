#pragma once

#include <map>
#include <string>
#include <unordered_map>

#include "model/graph.h"

namespace fusescope::rewriting {

/// Hands out names that nothing else in a model has.
class Names {
 public:
  explicit Names(const Graph& graph) { reserve(graph); }

  std::string forValue(const std::string& wanted) { return unique(m_values, wanted); }
  /// No name stays no name.
  std::string forNode(const std::string& wanted) { return wanted.empty() ? wanted : unique(m_nodes, wanted); }
  /// Names all that is in the node's bodies anew. `outer` gives the new names of what they capture.
  void renameBodies(Node& node, const std::map<std::string, std::string>& outer);

 private:
  using NextSuffixes = std::unordered_map<std::string, int>;

  static std::string unique(NextSuffixes& taken, const std::string& wanted);
  void reserve(const Graph& graph);

  NextSuffixes m_values;
  NextSuffixes m_nodes;
};

}  // namespace fusescope::rewriting
