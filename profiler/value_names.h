#pragma once

#include <span>
#include <string>
#include <vector>

#include "model/graph.h"

namespace fusescope {

inline std::vector<std::string> namesOfValues(const Graph& graph, std::span<const ValueId> values) {
  std::vector<std::string> names;
  for (const ValueId id : values) names.push_back(graph.values[id].name);
  return names;
}

}  // namespace fusescope
