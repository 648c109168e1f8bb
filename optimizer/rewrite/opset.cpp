#include "optimizer/rewrite/opset.h"

#include <algorithm>
#include <array>

namespace fusescope::rewriting {
namespace {

constexpr int oldestConvertible = 11;

/// An opset at which an operator's spelling or meaning changed. Other new versions only allow more.
struct Change {
  std::string_view op;
  int opset = 0;
  /// Edits the node's copy, or returns false. Null if we have no conversion.
  bool (*convert)(const Scope& scope, const Node& node, Replacement& copy) = nullptr;
};

void dropAttribute(Replacement& copy, std::string_view name) {
  std::erase_if(copy.attributes, [&](const Attribute& attribute) { return attribute.name == name; });
}

void moveToInput(const Scope& scope, const Node& node, Replacement& copy, std::string_view attribute) {
  const auto* list = node.find<Extents>(attribute);
  if (list && !list->empty()) {
    copy.inputs.emplace_back(NewWeight{formatted("{}_{}", scope.value(node.outputs[0]).name, attribute),
                                       Tensor::ofIntegers({std::ssize(*list)}, *list)});
  }
  dropAttribute(copy, attribute);
}

bool axesToInput(const Scope& scope, const Node& node, Replacement& copy) {
  moveToInput(scope, node, copy, "axes");
  return true;
}

bool splitToInput(const Scope& scope, const Node& node, Replacement& copy) {
  moveToInput(scope, node, copy, "split");
  return true;
}

bool countEqualParts(const Scope& /*scope*/, const Node& node, Replacement& copy) {
  if (node.input(1) == none && copy.inputs.size() == node.inputs.size()) {
    copy.attributes.push_back({"num_outputs", std::int64_t{std::ssize(node.outputs)}});
  }
  return true;
}

/// Softmax used to work on all axes from `axis` on, which is the same only if that is the last.
bool softmaxOnLastAxis(const Scope& scope, const Node& node, Replacement& copy) {
  const auto axis = node.attribute<std::int64_t>("axis", 1);
  const Shape* shape = scope.shape(node.input(0));
  dropAttribute(copy, "axis");
  return axis == -1 || (shape && axis == std::ssize(*shape) - 1);
}

/// The ratio has no effect outside training.
bool dropRatio(const Scope& /*scope*/, const Node& /*node*/, Replacement& copy) {
  dropAttribute(copy, "ratio");
  return true;
}

/// Empty tensors used to stand for inputs that are now left out.
bool leaveOutEmptyInputs(const Scope& scope, const Node& node, Replacement& copy) {
  for (std::size_t slot = 1; slot < node.inputs.size(); ++slot) {
    const Tensor* constant = scope.constant(node.inputs[slot]);
    if (constant && constant->size() == 0) copy.inputs[slot] = none;
  }
  return node.attribute<std::string>("coordinate_transformation_mode", "") != "tf_half_pixel_for_nn";
}

bool hasOneOutput(const Scope& /*scope*/, const Node& node, Replacement& /*copy*/) { return node.outputs.size() == 1; }

constexpr auto changes = std::to_array<Change>({
    {"Dropout", 12, dropRatio},
    {"Hardmax", 13, softmaxOnLastAxis},
    {"LogSoftmax", 13, softmaxOnLastAxis},
    {"Softmax", 13, softmaxOnLastAxis},
    {"ReduceSum", 13, axesToInput},
    {"Resize", 13, leaveOutEmptyInputs},
    {"Split", 13, splitToInput},
    {"Squeeze", 13, axesToInput},
    {"Unsqueeze", 13, axesToInput},
    {"BatchNormalization", 14, hasOneOutput},
    {"RoiAlign", 16},
    {"ReduceL1", 18, axesToInput},
    {"ReduceL2", 18, axesToInput},
    {"ReduceLogSum", 18, axesToInput},
    {"ReduceLogSumExp", 18, axesToInput},
    {"ReduceMax", 18, axesToInput},
    {"ReduceMean", 18, axesToInput},
    {"ReduceMin", 18, axesToInput},
    {"ReduceProd", 18, axesToInput},
    {"ReduceSumSquare", 18, axesToInput},
    {"Split", 18, countEqualParts},
    {"DFT", 20},
    {"GridSample", 20},
    {"GroupNormalization", 21},
});

Outcome converted(const Scope& scope, const Node& node, int to) {
  if (node.function) return refuse("{} calls a function that is written for the older one", node.label());
  for (const GraphPtr& body : node.bodies()) {
    for (const Node& inner : body->nodes) {
      if (!std::holds_alternative<NoMatch>(converted({*body, scope.opset}, inner, to))) {
        return refuse("{} in a body of {} would have to change", inner.label(), node.label());
      }
    }
  }

  std::optional<Replacement> copy;
  for (const Change& change : changes) {
    if (!node.is(change.op) || change.opset <= scope.opset || change.opset > to) continue;
    if (!copy) copy = {{&node}, &node, node.op, {node.inputs.begin(), node.inputs.end()}, node.attributes};
    if (!change.convert || node.outputs.empty() || node.outputs[0] == none || !change.convert(scope, node, *copy)) {
      return refuse("{} means something else from opset {} on", node.label(), change.opset);
    }
  }
  return copy ? Outcome(std::move(*copy)) : NoMatch{};
}

std::int64_t irVersionOf(int opset) {
  if (opset >= 23) return 11;
  if (opset >= 21) return 10;
  return opset >= 19 ? 9 : 8;
}

}  // namespace

std::optional<std::string> obstacleToOpset(const Editor& editor, int from, int to) {
  if (from < oldestConvertible) {
    return formatted("its operator needs opset {}, and models older than opset {} are not converted", to,
                     oldestConvertible);
  }
  for (const NodeId id : editor.order()) {
    const Outcome outcome = converted({editor.graph(), from}, editor.graph().nodes[id], to);
    if (const auto* refusal = std::get_if<Refusal>(&outcome)) {
      return formatted("its operator needs opset {}, but {}", to, refusal->reason);
    }
  }
  return std::nullopt;
}

void raiseOpset(Editor& editor, Model& model, int to) {
  const Scope scope{editor.graph(), model.opset()};
  for (const NodeId id : editor.order()) editor.commit(id, converted(scope, editor.graph().nodes[id], to));
  model.opsets[""] = to;
  model.irVersion = std::max(model.irVersion, irVersionOf(to));
}

}  // namespace fusescope::rewriting
