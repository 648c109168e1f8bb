#include "model/ops/composition.h"

#include <algorithm>

namespace fusescope::ops {
namespace {

/// Errors name the node that the user has.
Node nodeLike(const Node& node, std::vector<Attribute> attributes) {
  return {.name = node.name, .op = node.op, .attributes = std::move(attributes), .origins = node.origins};
}

std::optional<Value> valueOfStage(const kernel::Program& program, StageId id) {
  if (id == none) return std::nullopt;
  const kernel::Stage& stage = program.stages[id];
  return Value{.name = stage.name, .type = {stage.type, shapeOf(stage.extents)}, .weight = stage.constant};
}

/// `onUnderstood` gets the name of each attribute that the operator has taken into account.
std::vector<StageId> lowerOnStages(Builder& outer, const Operator& op, int opset, const std::vector<StageId>& inputs,
                                   std::vector<Attribute> attributes, std::size_t outputs,
                                   const std::function<void(std::string_view)>& onUnderstood) {
  kernel::Program& program = outer.scope().program;
  std::vector<std::optional<Value>> values;
  values.reserve(inputs.size());
  for (const StageId input : inputs) values.push_back(valueOfStage(program, input));
  const Graph graph = graphOfNode(nodeLike(outer.node(), std::move(attributes)), std::move(values), outputs);
  const Node& node = graph.nodes.front();
  Scope scope{program, outer.scope().nextCounter, graph};
  for (std::size_t slot = 0; slot < inputs.size(); ++slot) scope.stages[node.inputs[slot]] = inputs[slot];

  Builder b(scope, node, opset, outer.owner());
  inferResults(op, b);
  b.require(op.lower != nullptr, "this operator is not supported");
  if (outputs == 1 && elementCount(b.resultExtents()) == 0) {
    b.result(kernel::constant(b.resultType().element, 0));
  } else {
    op.lower(b);
  }
  for (std::size_t i = 0; onUnderstood && i < node.attributes.size(); ++i) {
    const std::string& name = node.attributes[i].name;
    if (b.wasConsulted(i) || std::ranges::contains(op.harmless, name)) onUnderstood(name);
  }
  std::vector<StageId> results;
  results.reserve(outputs);
  for (const ValueId output : node.outputs) results.push_back(scope.stages.try_emplace(output, none).first->second);
  return results;
}

/// Calls `use` with the standard operator's view of the call, once that has its result's shape.
void inferAs(const Call& call, const Operator& standard, const std::vector<std::size_t>& slots,
             const std::function<void(const Inference&)>& use) {
  Node node = nodeLike(call.node(), call.node().attributes);
  for (const std::size_t slot : slots) node.inputs.push_back(call.node().input(slot));
  node.outputs = {call.node().outputs.front()};
  Inference inner(call.graph(), node, composedOpset);
  inferResults(standard, inner);
  use(inner);
}

}  // namespace

const Operator& standardOperator(std::string_view name) {
  const Operator* op = findOperator({.op = std::string(name)});
  if (!op) throw internalError("there is no operator {}", name);
  return *op;
}

Graph graphOfNode(Node node, std::vector<std::optional<Value>> inputs, std::size_t outputs) {
  Graph graph;
  const auto add = [&](Value value) {
    graph.values.push_back(std::move(value));
    return static_cast<ValueId>(graph.values.size()) - 1;
  };
  node.inputs.clear();
  node.outputs.clear();
  for (std::optional<Value>& input : inputs) node.inputs.push_back(input ? add(*std::move(input)) : none);
  while (node.outputs.size() < outputs) node.outputs.push_back(add({}));
  graph.nodes.push_back(std::move(node));
  return graph;
}

StageId compose(Builder& builder, std::string_view op, const std::vector<StageId>& inputs,
                std::vector<Attribute> attributes) {
  return lowerOnStages(builder, standardOperator(op), composedOpset, inputs, std::move(attributes), 1, {}).front();
}

std::vector<StageId> delegate(Builder& builder, const Operator& op, int opset, const std::vector<StageId>& inputs,
                              std::vector<Attribute> attributes, std::size_t outputs) {
  attributes.append_range(builder.node().attributes);  // the first of a name is the one that is found
  return lowerOnStages(builder, op, opset, inputs, std::move(attributes), outputs,
                       [&](std::string_view name) { std::ignore = builder.consult(name); });
}

StageId delegate(Builder& builder, std::string_view op, const std::vector<StageId>& inputs,
                 std::vector<Attribute> attributes) {
  return delegate(builder, standardOperator(op), composedOpset, inputs, std::move(attributes), 1).front();
}

Operator shapedAs(std::string_view standard, const std::vector<std::size_t>& slots, Operator op) {
  op.infer = [standard, slots, own = op.infer](Inference& call) {
    inferAs(call, standardOperator(standard), slots, [&](const Inference& inner) {
      if (const auto& shape = inner.resultType().shape) call.setShape(*shape);
    });
    if (own) own(call);
  };
  op.macs = [standard, slots](const Inference& call) {
    const Operator& like = standardOperator(standard);
    Dim macs = 0;
    if (like.macs) inferAs(call, like, slots, [&](const Inference& inner) { macs = like.macs(inner); });
    return macs;
  };
  return op;
}

StageId widenedInput(Builder& builder, std::size_t slot) {
  return builder.has(slot) ? builder.widenedStage(builder.stageOf(slot)) : none;
}

StageId slicedStage(Builder& builder, StageId source, int axis, std::int64_t start, std::int64_t count) {
  Extents extents = builder.extentsOf(source);
  if (count == extents[axis]) return source;
  extents[axis] = count;
  Point at = axesOf(extents);
  at[axis] = at[axis] + start;
  return builder.stage(extents, builder.load(source, at));
}

StageId mappedStage(Builder& builder, StageId source, const std::function<Expr(const Expr&, const Point&)>& formula) {
  const Extents extents = builder.extentsOf(source);
  const Point at = axesOf(extents);
  return builder.stage(extents, formula(builder.load(source, at), at));
}

}  // namespace fusescope::ops
