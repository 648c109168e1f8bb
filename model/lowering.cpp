#include "model/lowering.h"

#include <algorithm>
#include <mutex>
#include <ranges>

#include "model/inference.h"
#include "model/kernel/evaluator.h"
#include "model/kernel/ports.h"
#include "model/kernel/traversal.h"
#include "model/node_parts.h"
#include "model/numeric.h"
#include "model/ops/codes.h"
#include "model/ops/host.h"

namespace fusescope {
namespace {

using kernel::StageId;
using ops::Scope;

constexpr int mostAxes = 32;

/// An empty tensor has strides too, so its other axes count.
bool isTooLarge(Extents extents) {
  std::ranges::replace(extents, 0, 1);
  return extents.size() > mostAxes || elementCount(extents) > std::int64_t{1} << 48U;
}

/// What the kernel IR can hold.
void requireLowerable(const Node& node, const std::string& name, const TensorType& type) {
  const auto refuse = [&](std::string_view cause) { throw node.error(formatted("'{}' {}", name, cause)); };
  if (!isNumeric(type.element)) refuse(formatted("is of type {}, which is not supported", nameOf(type.element)));
  const auto extents = type.extents();
  if (!extents) {
    refuse("has a shape that depends on the data, which is not supported");
  } else if (isTooLarge(*extents)) {
    refuse(formatted("is too large: {}", toString(*extents)));
  }
}

/// Planning counts elements and products in 64 bits, also those inside an operator.
void requireCountable(const Graph& graph, const kernel::Stage& stage) {
  const auto refuse = [&](const std::string& cause) {
    throw stage.node == none ? badInput("{}", cause) : graph.nodes[stage.node].error(cause);
  };
  if (isTooLarge(stage.extents)) refuse(formatted("a tensor of {} is too large", toString(stage.extents)));
  if (!stage.body) return;
  forEachNode(stage.body, [&](const kernel::Expr& part) {
    if (part->op != kernel::Op::Reduce) return;
    Extents loops = stage.extents;
    for (const kernel::Variable counter : part->variables) loops.push_back(counter.extent);
    if (elementCount(loops) > std::int64_t{1} << 52U)
      refuse(formatted("it is too much work: its loops are {}", toString(loops)));
  });
}

void requireAttributesUnderstood(const ops::Operator& op, const ops::Call& call) {
  const auto& attributes = call.node().attributes;
  for (std::size_t i = 0; i < attributes.size(); ++i) {
    const std::string& name = attributes[i].name;
    const bool isHint = name.starts_with('_') || name == "consumed_inputs";
    call.require(call.wasConsulted(i) || isHint || std::ranges::contains(op.harmless, name),
                 "attribute '{}' is not supported", name);
  }
}

void lowerOperator(Scope& scope, const Node& node, int opset, NodeId owner) {
  const ops::Operator* op = ops::findOperator(node);
  if (!op || !op->lower) throw node.error("this operator is not supported");
  const auto& values = scope.graph.values;
  for (const ValueId input : node.inputs) {
    if (input != none) requireLowerable(node, values[input].name, values[input].type);
  }
  ops::Builder builder(scope, node, opset, owner);
  ops::inferResults(*op, builder);
  bool isEmpty = true;
  for (std::size_t slot = 0; slot < node.outputs.size(); ++slot) {
    if (!builder.gives(slot)) continue;
    requireLowerable(node, values[node.outputs[slot]].name, builder.resultType(slot));
    isEmpty = isEmpty && elementCount(builder.resultExtents(slot)) == 0;
  }
  if (isEmpty) {
    for (std::size_t slot = 0; slot < node.outputs.size(); ++slot) {
      if (builder.gives(slot))
        builder.result(builder.constantStage(Tensor::filled(ops::stagedType(builder.resultType(slot).element),
                                                            builder.resultExtents(slot), {})),
                       slot);
    }
    return;
  }
  const bool needsHelp = op->takes == ops::Operator::Takes::Numbers && ops::touchesNarrow(builder);
  needsHelp ? ops::lowerOnNarrow(*op, builder) : op->lower(builder);
  requireAttributesUnderstood(*op, builder);
}

/// The values that the outputs are computed from. A constant needs nothing.
std::vector<bool> neededValues(const Graph& graph) {
  std::vector<bool> needed(graph.values.size());
  const auto need = [&](ValueId value) {
    if (value != none && !graph.values[value].constant()) needed[value] = true;
  };
  std::ranges::for_each(graph.outputs, need);
  for (const Node& node : graph.nodes | std::views::reverse) {
    if (std::ranges::none_of(node.outputs, [&](ValueId output) { return output != none && needed[output]; })) continue;
    std::ranges::for_each(sourcesOf(node), need);
  }
  return needed;
}

std::vector<NodeId> producersOf(const Graph& graph, const std::vector<bool>& needed) {
  std::vector<NodeId> nodes;
  for (NodeId id = 0; id < std::ssize(graph.nodes); ++id) {
    if (std::ranges::any_of(graph.nodes[id].outputs, [&](ValueId output) { return output != none && needed[output]; }))
      nodes.push_back(id);
  }
  return nodes;
}

void lowerNode(Scope& scope, NodeId id, int opset, const std::vector<bool>& needed) {
  const Node& node = scope.graph.nodes[id];
  try {
    lowerOperator(scope, node, opset, id);
  } catch (const Error& error) {
    throw blamedOn(node, error);
  }
  for (const ValueId output : node.outputs) {
    if (output != none && needed[output] && !scope.stages.contains(output))
      throw node.error(formatted("its output '{}' is not supported", scope.graph.values[output].name));
  }
}

/// One node as a program. Inputs that are not constants become its inputs, and it has the outputs that are there.
kernel::Program lowerAlone(const Graph& graph, const Node& node, int opset) {
  kernel::Program program;
  int nextCounter = kernel::firstReductionId;
  Scope scope{program, nextCounter, graph};
  for (const ValueId input : node.inputs) {
    if (input != none && !graph.values[input].constant()) ops::addInput(scope, input);
  }
  const auto isKnown = [&](ValueId output) { return output == none || graph.values[output].inferred; };
  if (!std::ranges::all_of(node.outputs, isKnown)) lowerOperator(scope, node, opset, 0);
  for (const ValueId output : node.outputs) {
    if (output != none) ops::addOutput(scope, output);
  }
  return program;
}

/// Runs a program once, for whichever of its outputs is read first. A lone output is for its own tensor to keep.
class SharedEvaluation {
 public:
  explicit SharedEvaluation(kernel::Program program) : m_program(std::move(program)) {}

  Tensor output(std::size_t index) {
    const std::scoped_lock lock(m_mutex);
    if (m_program.outputs.size() == 1) return kernel::evaluate(m_program, {})[0];
    if (m_outputs.empty()) {
      m_outputs = kernel::evaluate(m_program, {});
      m_program = {};
    }
    return m_outputs[index];
  }

 private:
  std::mutex m_mutex;
  kernel::Program m_program;
  std::vector<Tensor> m_outputs;
};

}  // namespace

std::vector<NodeId> neededNodes(const Graph& graph) { return producersOf(graph, neededValues(graph)); }

kernel::Program lower(const Model& specialized) {
  requireRunnable(specialized);
  const Graph& graph = *specialized.graph;
  kernel::Program program;
  int nextCounter = kernel::firstReductionId;
  Scope scope{program, nextCounter, graph};
  for (const ValueId id : graph.inputs) {
    const Value& input = graph.values[id];
    if (!input.type.extents() || !isNumeric(input.type.element) || isTooLarge(*input.type.extents()))
      throw badInput("cannot run with input '{}' as {}", input.name, input.type.toString());
    ops::addInput(scope, id);
  }
  const std::vector<bool> needed = neededValues(graph);
  for (const NodeId id : producersOf(graph, needed)) lowerNode(scope, id, specialized.opset(), needed);
  for (const ValueId output : graph.outputs) ops::addOutput(scope, output);
  for (const kernel::Stage& stage : program.stages) requireCountable(graph, stage);
  return program;
}

bool canEvaluate(const Graph& graph, const Node& node, int opset) {
  if (!ops::findOperator(node) || ops::runsOnHost(graph, node)) return false;
  try {
    lowerAlone(graph, node, opset);
    return true;
  } catch (const Error&) {
    return false;
  }
}

std::vector<Tensor> evaluateNode(const Graph& graph, const Node& node, int opset) {
  kernel::Program program = lowerAlone(graph, node, opset);
  if (!program.inputs.empty()) throw internalError("{} has an input that is not a constant", node.label());
  const auto evaluation = std::make_shared<SharedEvaluation>(program);
  std::vector<Tensor> results;
  std::size_t next = 0;
  for (const ValueId output : node.outputs) {
    Tensor& result = results.emplace_back();
    if (output == none) continue;
    const kernel::Stage& stage = program.stages[program.outputs[next]];
    const Tensor held =
        Tensor::lazy(stage.type, stage.extents, [evaluation, next] { return evaluation->output(next); });
    result = kernel::leavingTensor(program, next++, held);
  }
  return results;
}

}  // namespace fusescope
