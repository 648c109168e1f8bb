#include "model/gradients/roles.h"

#include <algorithm>
#include <array>

namespace fusescope::gradients {
namespace {

constexpr auto rolePrefixes = std::to_array<std::string_view>({"", "Loss:", "DataGradient:", "FilterGradient:"});

}  // namespace

std::string roleFor(Purpose purpose, std::string_view layer, int place) {
  return formatted("{}{}:{}", rolePrefixes.at(std::to_underlying(purpose)), layer, place);
}

Purpose purposeOf(const Node& node) {
  for (const Purpose purpose : {Purpose::Loss, Purpose::DataGradient, Purpose::FilterGradient}) {
    if (node.role.starts_with(rolePrefixes.at(std::to_underlying(purpose)))) return purpose;
  }
  return Purpose::Model;
}

std::string_view layerOf(const Node& node) {
  const Purpose purpose = purposeOf(node);
  if (purpose == Purpose::Model || purpose == Purpose::Loss) return node.op;
  const std::string_view rest = std::string_view(node.role).substr(rolePrefixes.at(std::to_underlying(purpose)).size());
  return rest.substr(0, rest.find(':'));
}

std::size_t ownInputCount(const Graph& graph) {
  const auto isTarget = [&](ValueId input) {
    const std::vector<NodeId>& readers = graph.values[input].consumers;
    return !readers.empty() && purposeOf(graph.nodes[std::ranges::min(readers)]) == Purpose::Loss;
  };
  return std::ranges::find_if(graph.inputs, isTarget) - graph.inputs.begin();
}

}  // namespace fusescope::gradients
