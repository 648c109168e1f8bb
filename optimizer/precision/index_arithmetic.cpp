#include "optimizer/precision/index_arithmetic.h"

#include <algorithm>
#include <ranges>

#include "model/ops/coverage.h"
#include "optimizer/rewrite/scope.h"

namespace fusescope::retyping {
namespace {

using rewriting::isAnyOf;

/// What a value is computed from, each worse than the one before.
enum class Source : std::uint8_t { Constants, Shapes, Integers, Data };

std::vector<Source> sourcesOfValues(const Graph& graph) {
  std::vector<Source> sources;
  sources.reserve(graph.values.size());
  for (const Value& value : graph.values) {
    const ElementType type = value.type.element;
    const bool isWhole = type == ElementType::Int64 || type == ElementType::Int32;
    sources.push_back(value.constant() ? Source::Constants
                      : value.symbolic ? Source::Shapes
                      : isWhole        ? Source::Integers
                                       : Source::Data);
  }
  for (const Node& node : graph.nodes) {
    Source source = Source::Constants;
    // A shape says how much of a constant there is, and a table is looked up in: neither passes its numbers on.
    const bool makesData = !node.captures.empty() || node.is("ConstantOfShape") ||
                           (isAnyOf(&node, "Expand Gather Reshape Slice Tile") && node.input(0) != none &&
                            sources[node.inputs[0]] == Source::Constants);
    for (const ValueId input : node.inputs) source = input == none ? source : std::max(source, sources[input]);
    if (isAnyOf(&node, "Shape Size")) source = Source::Shapes;
    for (const ValueId output : node.outputs) {
      if (output == none || graph.values[output].type.element == ElementType::Bool) continue;
      if (!makesData && source != Source::Constants) sources[output] = std::min(sources[output], source);
    }
  }
  return sources;
}

bool takesAsIndex(const Graph& graph, const Node& reader, ValueId value) {
  if (isAnyOf(&reader, "Resize Upsample")) return reader.input(0) != value;
  if (isAnyOf(&reader, "OneHot")) return reader.input(2) != value;
  if (!reader.is("Cast") || reader.outputs.empty() || reader.outputs[0] == none) return reader.is("Range");
  const ElementType type = graph.values[reader.outputs[0]].type.element;
  return type == ElementType::Int64 || type == ElementType::Int32;
}

bool isPlainArithmetic(const Node& node) {
  return ops::onlyMovesElements(node) ||
         isAnyOf(&node, "Abs Add Cast Ceil Clip Div Floor Max Min Mod Mul Neg Round Sub");
}

}  // namespace

std::vector<bool> findIndexArithmetic(const Graph& graph) {
  const std::vector<Source> sources = sourcesOfValues(graph);
  std::vector<bool> found(graph.nodes.size());
  for (NodeId id = static_cast<NodeId>(graph.nodes.size()) - 1; id >= 0; --id) {
    const Node& node = graph.nodes[id];
    if (node.outputs.empty() || node.outputs[0] == none) continue;
    const ValueId result = node.outputs[0];
    const Value& value = graph.values[result];
    if (!isFloat(value.type.element)) continue;
    const bool isFromIntegers = sources[result] == Source::Integers;
    const auto wantsIndex = [&](NodeId reader) {
      const Node& other = graph.nodes[reader];
      return found[reader] || takesAsIndex(graph, other, result);
    };
    const bool endsAsIndex = !value.isOutput && !value.consumers.empty() && node.outputs.size() == 1 &&
                             std::ranges::all_of(value.consumers, wantsIndex);
    found[id] = sources[result] == Source::Shapes || node.is("Range") ||
                (isFromIntegers && isAnyOf(&node, "Cos Sin")) ||
                (endsAsIndex && (isFromIntegers || isPlainArithmetic(node)));
  }
  return found;
}

}  // namespace fusescope::retyping
