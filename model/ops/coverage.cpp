#include "model/ops/coverage.h"

#include <algorithm>
#include <array>

#include "model/numeric.h"

namespace fusescope::ops {
namespace {

bool isOfNumbers(const TensorType& type) {
  return type.containers.empty() && (type.element == ElementType::Unknown || isNumeric(type.element));
}

/// The codes of strings are in the strings' own order, and the empty one has 0.
bool comparesStrings(const Node& node) { return node.is("Equal") || node.is("Unique") || node.is("NonZero"); }

bool isCovered(const Operator& op, const Node& node, const TensorType& type) {
  using enum ElementType;
  if (type.element > Int2) return false;
  if (op.takes == Operator::Takes::Anything) return true;
  if (!type.containers.empty()) return false;
  if (isNarrow(type.element) && (op.takes == Operator::Takes::NarrowNumbers || onlyTestsElements(node))) return true;
  if (isOfNumbers(type) && !isNarrow(type.element)) return true;
  return onlyMovesElements(node) || (type.element == String && comparesStrings(node));
}

/// The type of the first input or output that fails the test, or null.
template <class Test>
const TensorType* firstFailing(const Graph& graph, const Node& node, Test test) {
  for (const auto* list : {&node.inputs, &node.outputs}) {
    for (const ValueId id : *list) {
      if (id != none && !test(graph.values[id].type)) return &graph.values[id].type;
    }
  }
  return nullptr;
}

}  // namespace

bool onlyMovesElements(const Node& node) {
  static constexpr auto moving = std::to_array<std::string_view>(
      {"CenterCropPad", "Compress", "Concat",          "ConstantOfShape", "DepthToSpace",    "Expand",
       "Flatten",       "Gather",   "GatherElements",  "GatherND",        "Identity",        "OneHot",
       "Pad",           "Reshape",  "ReverseSequence", "Scatter",         "ScatterElements", "ScatterND",
       "Shape",         "Size",     "Slice",           "SpaceToDepth",    "Split",           "Squeeze",
       "TensorScatter", "Tile",     "Transpose",       "Trilu",           "Unsqueeze",       "Where"});
  return node.domain.empty() && std::ranges::contains(moving, node.op) &&
         node.attribute<std::string>("reduction", "none") == "none";
}

bool onlyTestsElements(const Node& node) { return node.is("IsNaN") || node.is("IsInf"); }

bool holdsOnlyNumbers(const Graph& graph, const Node& node) { return !firstFailing(graph, node, isOfNumbers); }

std::optional<std::string> typeObstacle(const Operator& op, const Graph& graph, const Node& node) {
  const TensorType* type = firstFailing(graph, node, [&](const TensorType& each) { return isCovered(op, node, each); });
  if (!type) return std::nullopt;
  return formatted("the type {} is not supported", TensorType{type->element, {}, type->containers}.toString());
}

}  // namespace fusescope::ops
