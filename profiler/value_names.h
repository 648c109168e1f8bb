#pragma once

#include <algorithm>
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

/// Null if there is none.
inline const Value* inputNamed(const Graph& graph, std::string_view name) {
  const auto found =
      std::ranges::find(graph.inputs, name, [&](ValueId id) -> std::string_view { return graph.values[id].name; });
  return found == graph.inputs.end() ? nullptr : &graph.values[*found];
}

}  // namespace fusescope
