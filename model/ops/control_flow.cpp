#include "model/ops/control_flow.h"

#include <algorithm>

namespace fusescope::ops {
namespace {

TensorType typeAt(const Graph& graph, const std::vector<ValueId>& values, std::size_t slot) {
  return slot < values.size() && values[slot] != none ? graph.values[values[slot]].type : TensorType();
}

/// What is true of both.
TensorType commonType(TensorType a, const TensorType& b) {
  if (a.element == ElementType::Unknown) a.element = b.element;
  if (b.containers.size() > a.containers.size()) a.containers = b.containers;  // an optional, where one is its content
  if (!a.shape || !b.shape || a.shape->size() != b.shape->size()) return {a.element, std::nullopt, a.containers};
  std::ranges::transform(*a.shape, *b.shape, a.shape->begin(),
                         [](const Dim& x, const Dim& y) { return x == y ? x : Dim(); });
  return a;
}

std::size_t stateCount(const Node& node) {
  const std::int64_t others = node.is("Loop") ? loopControls : node.attribute<std::int64_t>("num_scan_inputs", 0);
  return node.inputs.size() - std::clamp<std::int64_t>(others, 0, std::ssize(node.inputs));
}

/// Entry `i` of a Scan's list of axes, counted from the front. Absent if there is no such axis.
std::optional<std::int64_t> scanAxis(const Node& node, std::string_view list, std::size_t i, std::int64_t rank) {
  const auto* axes = node.find<Extents>(list);
  const std::int64_t axis = axes && i < axes->size() ? (*axes)[i] : 0;
  return axis >= -rank && axis < rank ? std::optional((axis + rank) % rank) : std::nullopt;
}

/// Scalars, unless the body declares a list of one.
Shape loopControlShape(const Node& node, std::size_t slot) {
  const Graph& body = *bodiesToRun(node).front();
  const auto& declared = slot < body.inputs.size() ? body.values[body.inputs[slot]].declared : std::nullopt;
  return declared && declared->shape && declared->shape->size() == 1 ? Shape{1} : Shape();
}

Dim iterationCount(const Graph& graph, const Node& node) {
  const auto scanned = node.is("Scan") ? typeAt(graph, node.inputs, stateCount(node)).shape : std::nullopt;
  const auto axis = scanned ? scanAxis(node, "scan_input_axes", 0, std::ssize(*scanned)) : std::nullopt;
  return scanned && axis ? (*scanned)[*axis] : Dim();
}

}  // namespace

bool isControlFlow(const Node& node) {
  return node.is("If") || node.is("Loop") || node.is("Scan") || node.is("SequenceMap");
}

std::vector<GraphPtr> bodiesToRun(const Node& node) {
  if (node.is("If")) return {branchOf(node, true), branchOf(node, false)};
  const auto* body = node.find<GraphPtr>("body");
  if (!body) throw node.error("attribute 'body' is missing");
  return {*body};
}

std::vector<Binding> bindingsOf(const Graph& graph, const Node& node, const Graph& body) {
  std::vector<Binding> bindings;
  const bool isCalled = node.function.get() == &body || node.expansion.get() == &body;
  for (std::size_t slot = 0; isCalled && slot < body.inputs.size(); ++slot) {
    if (node.input(slot) != none) bindings.push_back({body.inputs[slot], node.input(slot)});
  }
  std::map<std::string_view, ValueId> captures;
  for (const ValueId id : node.captures) captures[graph.values[id].name] = id;
  for (ValueId id = 0; id < std::ssize(body.values); ++id) {
    if (!body.values[id].captured) continue;
    if (const auto found = captures.find(body.values[id].name); found != captures.end())
      bindings.push_back({id, found->second});
  }
  return bindings;
}

GraphPtr branchOf(const Node& node, bool condition) {
  const std::string_view name = condition ? "then_branch" : "else_branch";
  const auto* branch = node.find<GraphPtr>(name);
  if (!branch) throw node.error(formatted("attribute '{}' is missing", name));
  return *branch;
}

std::optional<bool> knownCondition(const Graph& graph, const Node& node) {
  const Tensor* condition = node.is("If") && node.input(0) != none ? graph.values[node.input(0)].constant() : nullptr;
  if (!condition || condition->size() != 1) return std::nullopt;
  return condition->toIntegers()[0] != 0;
}

TensorType iterationInputType(const Graph& graph, const Node& node, std::size_t slot) {
  TensorType type = typeAt(graph, node.inputs, slot);
  if (node.is("Loop")) {
    if (slot < loopControls) return {slot == 0 ? ElementType::Int64 : ElementType::Bool, loopControlShape(node, slot)};
    return {type.element, std::nullopt, type.containers};  // what a loop carries may change its shape
  }
  if (node.is("SequenceMap")) return type.containers.empty() ? type : TensorType{type.element};
  if (!node.is("Scan")) return {};
  if (slot < stateCount(node) || !type.shape) return type;
  const auto axis = scanAxis(node, "scan_input_axes", slot - stateCount(node), std::ssize(*type.shape));
  if (!axis) return {type.element};
  type.shape->erase(type.shape->begin() + *axis);
  return type;
}

TensorType controlResultType(const Graph& graph, const Node& node, std::size_t slot) {
  if (node.is("If")) {
    const auto typeIn = [&](bool condition) {
      return typeAt(*branchOf(node, condition), branchOf(node, condition)->outputs, slot);
    };
    return commonType(typeIn(true), typeIn(false));
  }
  if (!isControlFlow(node)) return {};
  const GraphPtr body = bodiesToRun(node).front();
  TensorType type = typeAt(*body, body->outputs, slot + (node.is("Loop") ? 1 : 0));
  if (node.is("SequenceMap")) return {type.element, std::nullopt, {Container::Sequence}};
  if (body->inputs.size() != node.inputs.size()) return {type.element};
  if (slot < stateCount(node))
    return commonType(type, typeAt(graph, node.inputs, slot + (node.is("Loop") ? loopControls : 0)));
  const auto axis = type.shape
                        ? scanAxis(node, "scan_output_axes", slot - stateCount(node), std::ssize(*type.shape) + 1)
                        : std::nullopt;
  if (!type.shape || !axis) return {type.element};
  type.shape->insert(type.shape->begin() + *axis, iterationCount(graph, node));
  return type;
}

}  // namespace fusescope::ops
