#pragma once

#include <ranges>
#include <string>

#include "model/graph.h"

namespace fusescope {

inline std::string clusterNameOf(const Node& chief) { return chief.name.empty() ? chief.label() : chief.name; }

/// "Conv + Add + Relu", from what `operatorOf` gives for the first few members.
template <class Members, class OperatorOf>
std::string clusterSummaryOf(const Members& members, OperatorOf operatorOf) {
  constexpr std::size_t mostNamed = 6;
  const std::string named = joined(members | std::views::take(mostNamed), " + ", operatorOf);
  return members.size() > mostNamed ? formatted("{} + {} more", named, members.size() - mostNamed) : named;
}

}  // namespace fusescope
